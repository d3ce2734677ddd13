#include "output/sarif.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/names/name.hpp"
#include "core/source/outline.hpp"
#include "output/diagnostics.hpp"
#include "output/json.hpp"

namespace regblame::output {
namespace {

std::string uri_of(const std::string& path) {
  std::string uri = path.starts_with('/') ? "file://" : "";
  for (const char c : path)
    uri += core::is_word_character(c) || core::contains("/.-", {&c, 1})
               ? std::string(1, c)
               : fmt::format("%{:02X}", static_cast<unsigned char>(c));
  return uri;
}

/// SARIF reads braces as placeholders, and brackets as links.
Json message_of(const std::string& text) {
  std::string plain = core::replace_all(core::printable(text), "\\", "\\\\");
  for (const auto& [from, to] :
       {std::pair("{", "{{"), std::pair("}", "}}"), std::pair("[", "\\["), std::pair("]", "\\]")})
    plain = core::replace_all(plain, from, to);
  return Json::object({{"text", plain}});
}

class Locator {
 public:
  explicit Locator(fs::path root) : root_(std::move(root)) {}

  Json locations_of(const core::Kernel& kernel) {
    if (kernel.source.empty()) return Json::array();
    const auto [entry, is_new] = outlines_.try_emplace(kernel.source);
    if (is_new && fs::is_regular_file(root_ / kernel.source))
      entry->second = core::outline(system::read_file(root_ / kernel.source));
    const auto found = std::ranges::find(entry->second, core::parse_name(kernel.symbol).leaf, &core::Definition::name);
    const Json region =
        Json::object({{"startLine", found == entry->second.end() ? std::size_t{1} : found->first_line}});
    return Json::array({Json::object(
        {{"physicalLocation",
          Json::object({{"artifactLocation", Json::object({{"uri", uri_of(kernel.source)}})}, {"region", region}})}})});
  }

 private:
  fs::path root_;
  std::map<std::string, std::vector<core::Definition>> outlines_;
};

}  // namespace

void print_sarif(const CheckResult& result, const fs::path& root) {
  Locator locator(root);
  const Json results = Json::list(result.judgement.violations, [&](const core::Violation& violation) {
    const core::Kernel& kernel = violation.kernel;
    const std::string identity =
        core::parse_name(kernel.symbol).signature + kernel.arch + (violation.against_base ? " base" : "");
    return Json::object(
        {{"ruleId", name_of(violation.limit)},
         {"level", violation.level == core::Level::error ? "error" : "warning"},
         {"message", message_of(summary_of(violation) + "; " +
                                consequence(violation.before ? &*violation.before : nullptr, kernel, violation.block))},
         {"locations", locator.locations_of(kernel)},
         {"partialFingerprints", Json::object({{"kernel/v1", core::to_hex(core::digest_of(identity))}})}});
  });
  const Json rules = Json::list(core::all_limits(), [](core::Limit limit) {
    return Json::object(
        {{"id", name_of(limit)},
         {"shortDescription", message_of(fmt::format("A GPU kernel breaks its limit on {}", name_of(limit)))}});
  });
  core::Strings doubts = result.doubts;
  for (const core::Unmeasured& unit : result.snapshot.unmeasured)
    doubts.push_back(fmt::format("not measured: {}: {}", unit.source, unit.reason));
  for (const core::Unmeasured& unit :
       result.comparison ? result.comparison->unmeasured_before : std::vector<core::Unmeasured>{})
    doubts.push_back(fmt::format("not measured in the base: {}: {}", unit.source, unit.reason));
  if (!result.remedy.empty()) doubts.push_back(result.remedy);
  const Json invocation = Json::object({{"executionSuccessful", result.status() != cannot_tell},
                                        {"toolExecutionNotifications", Json::list(doubts, [](const std::string& doubt) {
                                           return Json::object({{"level", "warning"}, {"message", message_of(doubt)}});
                                         })}});
  const Json tool =
      Json::object({{"driver", Json::object({{"name", "regblame"}, {"version", REGBLAME_VERSION}, {"rules", rules}})}});
  fmt::print("{}\n",
             Json::object(
                 {{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"},
                  {"version", "2.1.0"},
                  {"runs", Json::array({Json::object(
                               {{"tool", tool}, {"invocations", Json::array({invocation})}, {"results", results}})})}})
                 .dump());
}

}  // namespace regblame::output
