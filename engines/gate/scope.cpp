#include "engines/gate/scope.hpp"

#include <algorithm>

#include "model/target.hpp"

namespace regblame::engines {
namespace {

bool has_policy_changed(const Session& session, const std::string& base) {
  return std::ranges::any_of(std::array{analysis::config_name, analysis::lock_name}, [&](const char* name) {
    const std::string now = system::read_regular_file(session.project().root / name).value_or("");
    return replace_all(now, "\r", "") != replace_all(text_in_commit(session, base, name), "\r", "");
  });
}

bool may_have_a_budget(const std::string& source, const analysis::Config& config) {
  return std::ranges::any_of(config.rules, [&](const analysis::Rule& rule) {
    const bool sets_a_limit = !rule.limits.empty() && rule.level != analysis::Level::off;
    return sets_a_limit && (rule.source.empty() || path_matches(rule.source, source));
  });
}

/// A rule that names a kernel can turn it on again, and only a compile shows which source has that.
bool is_silent(const std::string& source, const analysis::Config& config) {
  return analysis::is_turned_off(source, config) && std::ranges::none_of(config.rules, [](const analysis::Rule& rule) {
           return !rule.kernel.empty() && rule.source.empty() && rule.level != analysis::Level::off;
         });
}

bool is_gated(const std::string& source, const analysis::BasePolicy& policy) {
  return policy.sources.empty() ||
         std::ranges::any_of(policy.sources, [&](const std::string& glob) { return source_matches(glob, source); });
}

/// The files that are gone, if one came into the gated sources: it may be one of them, moved.
std::set<std::string> possible_origins(Session& session, const Range& range, const analysis::BasePolicy& policy) {
  std::set<std::string> gone;
  bool one_came = false;
  for (const analysis::ChangedFile& file : session.ask(protocol::ListChanges{session.whole_scope(), range})) {
    if (!file.in_head) gone.insert(file.path);
    one_came = one_came || (!file.in_base && is_gated(file.path, policy));
  }
  return one_came ? gone : std::set<std::string>{};
}

}  // namespace

std::string text_in_commit(const Session& session, const std::string& commit, const std::string& name) {
  const system::Outcome shown = session.git().attempt({"cat-file", "blob", commit + ":./" + name});
  return shown.status == 0 ? shown.out : "";
}

SidesRequest sides_request(Session& session, const CheckRequest& request, const analysis::Config& config) {
  SidesRequest sides{
      .range = {"", request.commit}, .command = request.command + request.configure, .jobs = request.jobs};
  const bool has_base = !request.base.empty();
  if (has_base)
    sides.range.from = session.git().merge_base(request.base, request.commit.empty() ? "HEAD" : request.commit);
  std::set<std::string> origins;
  if (has_base && !config.base.sources.empty()) origins = possible_origins(session, sides.range, config.base);
  sides.covers = [&session, &config, has_base, origins](const std::string& source) {
    const bool is_compared = !has_base || is_gated(source, config.base) || origins.contains(source);
    return is_compared && source_matches(session.options().source, source) && !is_silent(source, config);
  };
  const bool judges_all = !has_base || request.judges_every_budget ||
                          (!request.configure.empty() && has_policy_changed(session, sides.range.from));
  sides.is_wanted_unchanged = [&config, judges_all, has_base, covers = sides.covers](const std::string& source) {
    return judges_all && covers(source) && (may_have_a_budget(source, config) || (!has_base && config.rules.empty()));
  };
  sides.judges_every_budget = judges_all;
  sides.is_strict = std::ranges::any_of(config.rules, [](const analysis::Rule& rule) { return rule.strict == true; });
  return sides;
}

void keep_covered(Manifest& manifest, const std::function<bool(const std::string&)>& wanted, const std::string& arch) {
  std::erase_if(manifest.units, [&](const ManifestUnit& unit) { return !wanted(unit.record.measurement.source); });
  std::erase_if(manifest.unmeasured, [&](const Unknown& unit) { return !wanted(unit.source); });
  for (ManifestUnit& unit : manifest.units) {
    std::erase_if(unit.record.kernels,
                  [&](const Kernel& kernel) { return !arch.empty() && !arch_matches(arch, kernel.arch); });
  }
}

}  // namespace regblame::engines
