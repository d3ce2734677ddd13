#include "analysis/budget/judge.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "analysis/names/name.hpp"
#include "analysis/vocabulary.hpp"
#include "model/target.hpp"

namespace regblame::analysis {
namespace {

struct Demand {
  Setting setting;
  Severity severity;
};
using Demands = std::map<Limit, Demand>;

bool turns_source_off(const Rule& rule) {
  return rule.level == Level::off && rule.limits.empty() && !rule.source.empty() && rule.kernel.empty() &&
         rule.arch.empty();
}

/// A limit on what another vendor counts is dropped. Spills are the exception: none is none in any unit, and of two
/// limits on them the later holds.
void add_demand(Demands& demands, const Kernel& kernel, Limit limit, const Demand& demand) {
  const Limit own_spills{.metric = vocabulary_of(kernel).spills};
  if (limit == limits::spill_bytes || limit == own_spills) {
    demands.erase(limits::spill_bytes);
    demands.erase(own_spills);
    demands[demand.setting.value == 0 ? own_spills : limit] = demand;
    if (limit == limits::spill_bytes && may_hide_spills(kernel)) demands[limit] = demand;
    return;
  }
  if (limit.is_on_resident() && limit != resident_floor(kernel)) return;
  if (limit.is_floor() || has_metric(kernel, limit.metric)) demands[limit] = demand;
}

/// Every matching rule applies, and for one limit the last wins. A level belongs to its own rule's limits;
/// a rule with no limits sets it for those above.
Demands demands_on(const Kernel& kernel, const Config& config, std::set<const Rule*>* used = nullptr) {
  Demands demands;
  std::optional<KernelName> name;
  bool is_off = false;
  for (const Rule& rule : config.rules) {
    if (is_off && rule.source.empty() && rule.kernel.empty()) continue;
    if (!rule.arch.empty() && !arch_matches(rule.arch, kernel.arch)) continue;
    if (!rule.source.empty() && !path_matches(rule.source, kernel.source)) continue;
    if (!rule.kernel.empty() && !glob_matches(rule.kernel, kernel.symbol) &&
        !name_glob_matches(rule.kernel, name ? *name : name.emplace(parse_name(kernel.symbol)))) {
      continue;
    }
    is_off = is_off || turns_source_off(rule);
    if (used != nullptr) used->insert(&rule);
    for (const auto& [limit, setting] : rule.limits)
      add_demand(demands, kernel, limit, {setting, {rule.level.value_or(Level::error), rule.strict.value_or(false)}});
    if (!rule.limits.empty()) continue;
    for (auto& [limit, demand] : demands)
      demand.severity = {rule.level.value_or(demand.severity.level), rule.strict.value_or(demand.severity.strict)};
  }
  return demands;
}

bool is_beyond(Limit limit, double value, double bound) {
  return limit.is_floor() ? value < bound : value > bound;
}

std::optional<double> measure(const Kernel& kernel, Limit limit, const BlockSize& block) {
  if (limit == limits::spill_bytes && spills_of(kernel) == 0 && !may_hide_spills(kernel)) return 0;
  if (!limit.is_floor()) {
    const MetricValue value = value_of(kernel, limit.metric);
    return value ? std::optional(static_cast<double>(*value)) : std::nullopt;
  }
  const auto occupancy = occupancy_of(kernel, block);
  if (!occupancy) return std::nullopt;
  if (limit == limits::min_occupancy) return occupancy->share;
  return static_cast<double>(limit == limits::threads ? occupancy->max_threads_per_block : occupancy->resident);
}

bool is_broken_at_every_size(const Violation& violation) {
  return std::ranges::all_of(usual_block_sizes, [&](std::int64_t threads) {
    const auto value = measure(violation.kernel, violation.limit,
                               {threads, BlockOrigin::assumed, violation.block.dynamic_shared_bytes});
    return value && is_beyond(violation.limit, *value, violation.bound);
  });
}

/// False if the allowance covers the violation.
bool apply_allowance(Violation& violation, const Allowance* allowance) {
  if (allowance == nullptr || !allowance->allowed.contains(violation.limit)) return true;
  const Setting& allowed = allowance->allowed.at(violation.limit);
  if (!is_beyond(violation.limit, violation.value, allowed.value)) return false;
  if (is_beyond(violation.limit, allowed.value, violation.bound)) {
    violation.bound = allowed.value;
    violation.where = allowed.where;
    violation.over_allowance = true;
  }
  if (!allowance->kernel.toolchain.empty() && allowance->kernel.toolchain != violation.kernel.toolchain) {
    violation.leniency = Leniency::allowance_of_other_toolchain;
    violation.other_toolchain = allowance->kernel.toolchain;
  }
  return true;
}

}  // namespace

bool Judgement::fails() const {
  return std::ranges::count(violations, Level::error, &Violation::level) > 0;
}

std::vector<BlockSize> block_sizes_for(const Kernel& kernel, const Config& config, const StatedLaunch& given) {
  std::set<const Rule*> matching;  // ordered by address, which is the order of the file
  const Demands demands = demands_on(kernel, config, &matching);
  StatedLaunch ruled;
  if (const auto rule = demands.find(limits::threads); rule != demands.end())
    ruled.threads = std::llround(rule->second.setting.value);
  for (const Rule* rule : matching) {
    if (rule->dynamic_shared_bytes) ruled.dynamic_shared_bytes = rule->dynamic_shared_bytes;
  }
  return block_sizes_of(kernel, given, ruled);
}

std::vector<BlockSize> judged_block_sizes(Kernel kernel, const Config& config, const StatedLaunch& given) {
  if (!kernel.in_run.is_of_this_compile) kernel.in_run = {};
  return block_sizes_for(kernel, config, given);
}

Severity severity_against_base(const Kernel& kernel, const Config& config) {
  std::set<const Rule*> matching;  // ordered by address, which is the order of the file
  demands_on(kernel, config, &matching);
  Severity severity;
  bool is_off = false;
  for (const Rule* rule : matching) {
    severity.strict = rule->strict.value_or(severity.strict);
    if (is_off) {
      severity.level = rule->level.value_or(Level::error);
    } else if (rule->limits.empty()) {
      severity.level = rule->level.value_or(severity.level);
    }
    is_off = turns_source_off(*rule) || (is_off && severity.level == Level::off);
  }
  return severity;
}

void decide_level(Violation& violation, Severity severity, const Config& config) {
  if (violation.kernel.debug && violation.other_toolchain.empty()) violation.leniency = Leniency::debug_build;
  if (severity.strict || config.level == Level::error) violation.leniency = Leniency::none;
  if (violation.leniency != Leniency::none) severity.level = std::max(severity.level, Level::warn);
  violation.level = config.level.value_or(severity.level);
}

bool is_turned_off(const std::string& source, const Config& config) {
  bool is_off = false;
  for (const Rule& rule : config.rules) {
    if (rule.source.empty() || !path_matches(rule.source, source)) continue;
    is_off = turns_source_off(rule) || (is_off && rule.level == Level::off);
  }
  return is_off;
}

bool allowance_covers(const Allowance& allowance, const Kernel& kernel, Limit limit, const BlockSize& block) {
  const auto allowed = allowance.allowed.find(limit);
  const auto value = measure(kernel, limit, block);
  return allowed != allowance.allowed.end() && value && !is_beyond(limit, *value, allowed->second.value);
}

std::optional<Setting> limit_for(const Kernel& kernel, const Config& config, Limit limit) {
  const Demands demands = demands_on(kernel, config);
  return demands.contains(limit) ? std::optional(demands.at(limit).setting) : std::nullopt;
}

Judgement judge(const Kernels& kernels, const Budget& budget, const StatedLaunch& given) {
  Judgement judgement;
  if (budget.config.level == Level::off) return judgement;
  std::set<const Rule*> used;
  std::vector<const Allowance*> allowances;  // worked out at the first violation, which most compiles never have
  for (std::size_t at = 0; at < kernels.size(); ++at) {
    const Kernel& kernel = kernels[at];
    const Demands demands = demands_on(kernel, budget.config, &used);

    for (const auto& [limit, demand] : demands) {
      if (demand.severity.level == Level::off) continue;
      const auto sizes = [&] { return judged_block_sizes(kernel, budget.config, given); };
      const auto value_at = [&, &own = limit](const BlockSize& size) { return measure(kernel, own, size); };
      const BlockSize least = limit.is_floor() ? std::ranges::min(sizes(), {}, value_at) : BlockSize{};
      const auto value = value_at(least);
      if (!value) judgement.undecided.push_back({.kernel = kernel, .limit = limit, .where = demand.setting.where});
      if (!value || !is_beyond(limit, *value, demand.setting.value)) continue;
      Violation violation{.kernel = kernel,
                          .limit = limit,
                          .value = *value,
                          .bound = demand.setting.value,
                          .level = budget.config.level.value_or(demand.severity.level),
                          .where = demand.setting.where,
                          .block = limit.is_floor() ? least : worst_of(sizes(), kernel, nullptr)};
      if (limit.is_floor() && least.origin == BlockOrigin::assumed && !is_broken_at_every_size(violation))
        violation.leniency = Leniency::guessed_block_size;
      if (allowances.empty()) allowances = allowances_of(kernels, budget);
      if (apply_allowance(violation, allowances[at])) {
        decide_level(violation, demand.severity, budget.config);
        judgement.violations.push_back(std::move(violation));
      } else {
        judgement.accepted.push_back(std::move(violation));
      }
    }
  }
  std::ranges::stable_sort(judgement.violations, {}, [](const Violation& violation) {
    return std::pair(violation.level,
                     -std::abs(violation.value - violation.bound) / std::max({violation.value, violation.bound, 1.0}));
  });
  for (const Rule& rule : budget.config.rules) {
    if (!used.contains(&rule) && rule.level != Level::off) judgement.idle_rules.push_back(&rule);
  }
  return judgement;
}

Judgement judge(Kernels& kernels, const Budget& budget, const StatedLaunch& given,
                const std::function<void(Kernels&)>& add_launches) {
  const bool depends_on_launches = has_occupancy_rule(budget.config);
  if (depends_on_launches) add_launches(kernels);
  Judgement judgement = judge(kernels, budget, given);
  if (depends_on_launches || judgement.violations.empty()) return judgement;

  add_launches(kernels);
  std::map<Strings, const Kernel*> by_key;
  for (const Kernel& kernel : kernels) by_key.emplace(key_of(kernel), &kernel);
  for (auto* violations : {&judgement.violations, &judgement.accepted}) {
    for (Violation& violation : *violations) {
      const Kernel& launched = *by_key.at(key_of(violation.kernel));
      violation.kernel.in_source = launched.in_source;
      violation.kernel.in_run = launched.in_run;
      violation.block = worst_of(block_sizes_for(violation.kernel, budget.config, given), violation.kernel, nullptr);
    }
  }
  return judgement;
}

}  // namespace regblame::analysis
