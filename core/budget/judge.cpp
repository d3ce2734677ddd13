#include "core/budget/judge.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "core/names/name.hpp"

namespace regblame::core {
namespace {

constexpr std::int64_t assumed_threads = 256;

struct Demand {
  Setting setting;
  Level level = Level::error;
  bool strict = false;
};
using Demands = std::map<Limit, Demand>;

bool turns_source_off(const Rule& rule) {
  return rule.level == Level::off && rule.limits.empty() && !rule.source.empty() && rule.kernel.empty() &&
         rule.arch.empty();
}

/// Every matching rule applies, and for one limit the last wins. A level belongs to its own rule's limits;
/// a rule with no limits sets it for those above.
Demands demands_on(const Kernel& kernel, const Config& config, std::set<const Rule*>* used = nullptr) {
  Demands demands;
  std::optional<KernelName> name;
  bool is_off = false;
  for (const Rule& rule : config.rules) {
    if (is_off && rule.source.empty() && rule.kernel.empty()) continue;
    if (!rule.arch.empty() && !glob_matches(rule.arch, kernel.arch)) continue;
    if (!rule.source.empty() && !path_matches(rule.source, kernel.source)) continue;
    if (!rule.kernel.empty() && !glob_matches(rule.kernel, kernel.symbol) &&
        !name_glob_matches(rule.kernel, name ? *name : name.emplace(parse_name(kernel.symbol)))) {
      continue;
    }
    is_off = is_off || turns_source_off(rule);
    if (used != nullptr) used->insert(&rule);
    for (const auto& [limit, setting] : rule.limits)
      demands[limit] = {setting, rule.level.value_or(Level::error), rule.strict.value_or(false)};
    if (!rule.limits.empty()) continue;
    for (auto& [limit, demand] : demands)
      demand = {demand.setting, rule.level.value_or(demand.level), rule.strict.value_or(demand.strict)};
  }
  return demands;
}

BlockSize block_size(const Kernel& kernel, const Demands& demands, std::int64_t threads) {
  if (threads > 0) return {threads, "given"};
  if (const auto rule = demands.find(Limit::threads); rule != demands.end())
    return {std::llround(rule->second.setting.value), "budget"};
  return kernel.launch_bound ? BlockSize{*kernel.launch_bound, "launch_bounds"} : BlockSize{assumed_threads, "assumed"};
}

bool is_floor(Limit limit) {
  return limit >= Limit::min_blocks_per_sm;
}
bool is_beyond(Limit limit, double value, double bound) {
  return is_floor(limit) ? value < bound : value > bound;
}

std::optional<double> measure(const Kernel& kernel, Limit limit, std::int64_t threads) {
  if (!is_floor(limit)) {
    const Figure value = value_of(kernel, static_cast<Metric>(limit));
    return value ? std::optional(static_cast<double>(*value)) : std::nullopt;
  }
  const auto occupancy = occupancy_of(kernel, threads);
  if (!occupancy) return std::nullopt;
  if (limit == Limit::min_occupancy) return occupancy->share;
  return static_cast<double>(limit == Limit::threads ? occupancy->max_threads_per_block : occupancy->blocks_per_sm);
}

bool is_broken_at_every_size(const Violation& violation) {
  return std::ranges::all_of(usual_block_sizes, [&](std::int64_t threads) {
    const auto value = measure(violation.kernel, violation.limit, threads);
    return value && is_beyond(violation.limit, *value, violation.bound);
  });
}

/// False if the allowance covers the violation.
bool apply_allowance(Violation& violation, const Allowance* allowance, bool strict) {
  const bool has_allowance = allowance != nullptr && allowance->allowed.contains(violation.limit);
  if (has_allowance) {
    const Setting& allowed = allowance->allowed.at(violation.limit);
    if (!is_beyond(violation.limit, violation.value, allowed.value)) return false;
  }
  const bool is_guessed =
      is_floor(violation.limit) && violation.block.origin == "assumed" && !is_broken_at_every_size(violation);
  if (has_allowance) {
    const Setting& allowed = allowance->allowed.at(violation.limit);
    if (is_beyond(violation.limit, allowed.value, violation.bound)) {
      violation.bound = allowed.value;
      violation.where = allowed.where;
      violation.over_allowance = true;
    }
  }
  if (strict) return true;
  if (is_guessed) violation.leniency = unknown_block_size;
  if (violation.kernel.debug) violation.leniency = "this is a -G build";
  if (has_allowance && !allowance->kernel.toolchain.empty() &&
      allowance->kernel.toolchain != violation.kernel.toolchain)
    violation.leniency = "its allowance was made with " + allowance->kernel.toolchain;
  if (!violation.leniency.empty()) violation.level = Level::warn;
  return true;
}

std::string short_name(const Kernel& kernel) {
  return shorten(parse_name(kernel.symbol).readable, 100);
}

}  // namespace

bool Judgement::fails() const {
  return std::ranges::count(violations, Level::error, &Violation::level) > 0;
}

BlockSize block_size_for(const Kernel& kernel, const Config& config, std::int64_t threads) {
  return block_size(kernel, demands_on(kernel, config), threads);
}

Level level_for(const Kernel& kernel, const Config& config) {
  std::set<const Rule*> matching;  // ordered by address, which is the order of the file
  demands_on(kernel, config, &matching);
  Level level = Level::error;
  for (const Rule* rule : matching) level = rule->limits.empty() ? rule->level.value_or(level) : level;
  return level;
}

bool is_turned_off(const std::string& source, const Config& config) {
  bool is_off = false;
  for (const Rule& rule : config.rules) {
    if (rule.source.empty() || !path_matches(rule.source, source)) continue;
    is_off = turns_source_off(rule) || (is_off && rule.level == Level::off);
  }
  return is_off;
}

bool allowance_covers(const Allowance& allowance, const Kernel& kernel, Limit limit, std::int64_t threads) {
  const auto allowed = allowance.allowed.find(limit);
  const auto value = measure(kernel, limit, threads);
  return allowed != allowance.allowed.end() && value && !is_beyond(limit, *value, allowed->second.value);
}

std::optional<Setting> limit_for(const Kernel& kernel, const Config& config, Limit limit) {
  const Demands demands = demands_on(kernel, config);
  return demands.contains(limit) ? std::optional(demands.at(limit).setting) : std::nullopt;
}

Judgement judge(const Kernels& kernels, const Budget& budget, std::int64_t threads) {
  Judgement judgement;
  if (budget.config.level == Level::off) return judgement;
  std::set<const Rule*> used;
  std::vector<const Allowance*> allowances;  // worked out at the first violation, which most compiles never have
  for (std::size_t at = 0; at < kernels.size(); ++at) {
    const Kernel& kernel = kernels[at];
    const Demands demands = demands_on(kernel, budget.config, &used);
    const BlockSize block = block_size(kernel, demands, threads);
    for (const auto& [limit, demand] : demands) {
      if (demand.level == Level::off) continue;
      const auto value = measure(kernel, limit, block.threads);
      if (!value) {
        judgement.undecided.push_back(fmt::format("{} on {}: its figure for '{}' is not known ({})", short_name(kernel),
                                                  kernel.arch, name_of(limit), demand.setting.where));
      }
      if (!value || !is_beyond(limit, *value, demand.setting.value)) continue;
      Violation violation{.kernel = kernel,
                          .limit = limit,
                          .value = *value,
                          .bound = demand.setting.value,
                          .level = demand.level,
                          .where = demand.setting.where,
                          .block = block};
      if (allowances.empty()) allowances = allowances_of(kernels, budget);
      const bool stands =
          apply_allowance(violation, allowances[at], demand.strict || budget.config.level == Level::error);
      violation.level = budget.config.level.value_or(violation.level);
      if (stands) {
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

std::string summary_of(const Violation& violation) {
  const Kernel& kernel = violation.kernel;
  const std::string name = short_name(kernel) + (violation.is_new ? " is new, and" : "");
  const std::string on = kernel.arch.empty() ? "" : " on " + kernel.arch;
  if (violation.is_new && violation.against_base)
    return fmt::format("{} uses {}{}", name, quantity(Metric::spill_bytes, std::llround(violation.value)), on);
  std::string_view bound_is = violation.over_allowance ? "its allowance is" : "the budget is";
  if (violation.against_base) bound_is = "the base had";
  const std::string where = violation.where.empty() ? "" : " (" + violation.where + ")";
  switch (violation.limit) {
    case Limit::threads:
      return fmt::format("{} cannot launch with {} threads{}; its largest block is {}{}", name, violation.block.threads,
                         on, violation.value, where);
    case Limit::min_blocks_per_sm:
      return fmt::format("{} fits {} per SM{}; {} {}{}", name,
                         count_of(static_cast<std::size_t>(violation.value), "block"), on, bound_is, violation.bound,
                         where);
    case Limit::min_occupancy:
      return fmt::format("{} reaches {:.3g}% occupancy{}; {} {:.3g}%{}", name, 100 * violation.value, on, bound_is,
                         100 * violation.bound, where);
    default:
      return fmt::format("{} uses {}{}; {} {}{}", name,
                         quantity(static_cast<Metric>(violation.limit), std::llround(violation.value)), on, bound_is,
                         violation.bound, where);
  }
}

namespace {

std::string diagnostic_for(const Violation& violation) {
  const Kernel& kernel = violation.kernel;
  Strings lines{fmt::format("{}: {}: {}", kernel.source.empty() ? "regblame" : kernel.source,
                            violation.level == Level::error ? "error" : "warning", summary_of(violation))};
  const bool local_memory = violation.limit == Limit::spill_bytes || violation.limit == Limit::stack_bytes;
  if (!local_memory)
    lines.push_back(consequence(violation.before ? &*violation.before : nullptr, kernel, violation.block));
  if (local_memory)
    std::ranges::copy_if(kernel.notes, std::back_inserter(lines),
                         [](const std::string& note) { return contains(note, "spills"); });
  if (!violation.leniency.empty()) lines.push_back("only a warning, since " + violation.leniency);
  const std::string metric = local_memory || violation.limit == Limit::shared_bytes
                                 ? " --metric " + std::string(name_of(violation.limit))
                                 : "";
  if (violation.is_new) {
    lines.push_back("see what holds its registers: regblame explain " + shell_word(short_name(kernel)));
  } else {
    lines.push_back("find the cause: regblame bisect " + shell_word(short_name(kernel)) + metric);
  }
  for (std::string& line : lines) line = printable(line);
  return join(lines, "\n  ") + "\n";
}

}  // namespace

std::string diagnostics_for(const std::vector<Violation>& violations, std::size_t most) {
  std::string text;
  for (std::size_t at = 0; at < std::min(violations.size(), most); ++at) text += diagnostic_for(violations[at]);
  if (violations.size() > most)
    text += fmt::format("regblame: note: and {} more; 'regblame check' lists them all\n", violations.size() - most);
  return text;
}

}  // namespace regblame::core
