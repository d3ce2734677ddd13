#include "output/commands/sarif.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/names/name.hpp"
#include "output/format/json.hpp"
#include "output/text/diagnostics.hpp"

namespace regblame::output {
namespace {

std::string uri_of(const std::string& path) {
  std::string uri = path.starts_with('/') ? "file://" : "";
  for (const char c : path)
    uri += is_word_character(c) || contains("/.-", {&c, 1}) ? std::string(1, c)
                                                            : fmt::format("%{:02X}", static_cast<unsigned char>(c));
  return uri;
}

/// SARIF reads braces as placeholders, and brackets as links.
Json message_of(const std::string& text) {
  std::string plain = replace_all(printable(text), "\\", "\\\\");
  for (const auto& [from, to] :
       {std::pair("{", "{{"), std::pair("}", "}}"), std::pair("[", "\\["), std::pair("]", "\\]")})
    plain = replace_all(plain, from, to);
  return Json::object({{"text", plain}});
}

Json locations_of(const Kernel& kernel) {
  const SourceLine place = definition_of(kernel);
  const std::int64_t line = std::max<std::int64_t>(place.line, 1);
  const Json region = Json::object({{"startLine", line}, {"startColumn", 1}, {"endLine", line}, {"endColumn", 2}});
  const Json file = Json::object({{"uri", uri_of(place.file.empty() ? analysis::config_name : place.file)}});
  return Json::array(
      {Json::object({{"physicalLocation", Json::object({{"artifactLocation", file}, {"region", region}})}})});
}

Json json_of_rule(analysis::Limit limit) {
  const std::string_view key = name_of(limit);
  return Json::object({{"id", key},
                       {"shortDescription", message_of(fmt::format("A GPU kernel breaks its limit on {}", key))},
                       {"fullDescription",
                        message_of(fmt::format(
                            "A GPU kernel is beyond '{}' in regblame.toml, or worse in that than in the base.", key))},
                       {"help", message_of("'regblame bisect KERNEL' names the lines behind it. If it is deliberate, "
                                           "run 'regblame accept' and commit regblame.lock.")}});
}

}  // namespace

void print_sarif(const CheckResult& result) {
  const Json results = Json::list(result.judgement.violations, [&](const analysis::Violation& violation) {
    const Kernel& kernel = violation.kernel;
    const std::string identity =
        analysis::parse_name(kernel.symbol).signature + kernel.arch + (violation.against_base ? " base" : "");
    return Json::object(
        {{"ruleId", name_of(violation.limit)},
         {"level", violation.level == analysis::Level::error ? "error" : "warning"},
         {"message", message_of(summary_of(violation) + "; " +
                                consequence(violation.before ? &*violation.before : nullptr, kernel, violation.block))},
         {"locations", locations_of(kernel)},
         {"partialFingerprints",
          Json::object({{"kernel/v1", to_hex(digest_of(identity))},
                        {"primaryLocationLineHash",
                         to_hex(digest_of(identity + kernel.source + kernel.variant)).substr(0, 16) + ":1"}})}});
  });
  const Json rules = Json::list(analysis::all_limits(), json_of_rule);
  Strings doubts = result.doubts();
  for (const Unknown& unit : result.unmeasured(false))
    doubts.push_back(fmt::format("not measured: {}: {}", unit.source, unit.reason));
  for (const Unknown& unit : result.unmeasured(true))
    doubts.push_back(fmt::format("not measured in the base: {}: {}", unit.source, unit.reason));
  if (result.is_turned_off) doubts.emplace_back(turned_off_warning);
  if (!result.coverage.assumption.empty()) doubts.push_back("assumed: " + result.coverage.assumption);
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
