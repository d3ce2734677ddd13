#include "replay/gate/scope.hpp"

#include <algorithm>

#include "core/target.hpp"

namespace regblame::replay {
namespace {

bool has_policy_changed(const Session& session, const std::string& base) {
  return std::ranges::any_of(std::array{core::config_name, core::lock_name}, [&](const char* name) {
    const std::string now = system::read_regular_file(session.project().root / name).value_or("");
    return core::replace_all(now, "\r", "") != core::replace_all(text_in_commit(session, base, name), "\r", "");
  });
}

bool may_have_a_budget(const std::string& source, const core::Config& config) {
  return std::ranges::any_of(config.rules, [&](const core::Rule& rule) {
    const bool sets_a_limit = !rule.limits.empty() && rule.level != core::Level::off;
    return sets_a_limit && (rule.source.empty() || core::path_matches(rule.source, source));
  });
}

/// A rule that names a kernel can turn it on again, and only a compile shows which source has that.
bool is_silent(const std::string& source, const core::Config& config) {
  return core::is_turned_off(source, config) && std::ranges::none_of(config.rules, [](const core::Rule& rule) {
           return !rule.kernel.empty() && rule.source.empty() && rule.level != core::Level::off;
         });
}

bool is_gated(const std::string& source, const core::BasePolicy& policy) {
  return policy.sources.empty() || std::ranges::any_of(policy.sources, [&](const std::string& glob) {
           return core::source_matches(glob, source);
         });
}

/// The files that are gone, if one came into the gated sources: it may be one of them, moved.
std::set<std::string> possible_origins(Session& session, const Range& range, const core::BasePolicy& policy) {
  std::set<std::string> gone;
  bool one_came = false;
  for (const core::ChangedFile& file : session.ask(protocol::ListChanges{session.whole_scope(), range})) {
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

SidesRequest sides_request(Session& session, const CheckRequest& request, const core::Config& config) {
  SidesRequest sides{
      .range = {"", request.commit}, .command = request.command + request.configure, .jobs = request.jobs};
  const bool has_base = !request.base.empty();
  if (has_base)
    sides.range.from = session.git().merge_base(request.base, request.commit.empty() ? "HEAD" : request.commit);
  std::set<std::string> origins;
  if (has_base && !config.base.sources.empty()) origins = possible_origins(session, sides.range, config.base);
  sides.covers = [&session, &config, has_base, origins](const std::string& source) {
    const bool is_compared = !has_base || is_gated(source, config.base) || origins.contains(source);
    return is_compared && core::source_matches(session.settings().source, source) && !is_silent(source, config);
  };
  const bool judges_all = !has_base || request.judges_every_budget ||
                          (!request.configure.empty() && has_policy_changed(session, sides.range.from));
  sides.is_wanted_unchanged = [&config, judges_all, has_base, covers = sides.covers](const std::string& source) {
    return judges_all && covers(source) && (may_have_a_budget(source, config) || (!has_base && config.rules.empty()));
  };
  sides.judges_every_budget = judges_all;
  sides.is_strict = std::ranges::any_of(config.rules, [](const core::Rule& rule) { return rule.strict == true; });
  return sides;
}

void keep_covered(core::Manifest& manifest, const std::function<bool(const std::string&)>& wanted,
                  const std::string& arch) {
  std::erase_if(manifest.units,
                [&](const core::ManifestUnit& unit) { return !wanted(unit.record.measurement.source); });
  std::erase_if(manifest.unmeasured, [&](const core::Unmeasured& unit) { return !wanted(unit.source); });
  for (core::ManifestUnit& unit : manifest.units) {
    std::erase_if(unit.record.kernels,
                  [&](const core::Kernel& kernel) { return !arch.empty() && !core::arch_matches(arch, kernel.arch); });
  }
}

}  // namespace regblame::replay
