#include "core/budget/regression.hpp"

#include <algorithm>

#include "core/vocabulary.hpp"

namespace regblame::core {
namespace {

struct Loss {
  Limit limit;
  std::int64_t value;
  std::int64_t bound;
};

std::optional<Loss> spill_loss(const Change& change) {
  const Figure spills = spills_of(*change.after);
  const Figure old_spills = change.before ? spills_of(*change.before) : 0;
  if (!spills || !old_spills || *spills <= std::max<std::int64_t>(*old_spills, 0)) return std::nullopt;
  return Loss{{.metric = vocabulary_of(*change.after).spills}, *spills, *old_spills};
}

/// Where callees' spills are not counted, they show only in the stack.
std::optional<Loss> stack_loss(const Change& change) {
  const Figure stack = change.after->at(figure::stack_bytes);
  const Figure old_stack = change.before ? change.before->at(figure::stack_bytes) : std::nullopt;
  if (!may_hide_spills(*change.after) || !stack || !old_stack || *stack <= *old_stack || spill_loss(change))
    return std::nullopt;
  return Loss{limits::stack_bytes, *stack, *old_stack};
}

std::optional<Loss> occupancy_loss(const Kernel& before, const Kernel& after, const BlockSize& block) {
  const auto now = occupancy_of(after, block);
  const auto then = occupancy_of(before, block);
  if (!now || !then || !then->launches) return std::nullopt;
  if (!now->launches) return Loss{limits::threads, now->max_threads_per_block, block.threads};
  if (now->resident >= then->resident) return std::nullopt;
  return Loss{resident_floor(after), now->resident, then->resident};
}

/// A size with which the base could not launch is none that the kernel is launched with.
bool is_lost_at_every_size(const Kernel& before, const Kernel& after, BlockSize block) {
  return std::ranges::all_of(usual_block_sizes, [&](std::int64_t size) {
    block.threads = size;
    return !occupancy_of(before, block).value_or(Occupancy{}).launches || occupancy_loss(before, after, block);
  });
}

/// Where the change chose another launch too, what counts is what the base had with its own.
bool is_made_up_for(const Change& change, const BlockSize& block, const std::vector<BlockSize>& former) {
  const Occupancy now = occupancy_of(*change.after, block).value_or(Occupancy{});
  return now.launches && std::ranges::all_of(former, [&](const BlockSize& size) {
           const bool is_known = size.origin != BlockOrigin::assumed && block.origin != BlockOrigin::assumed;
           return is_known && occupancy_of(*change.before, size).value_or(Occupancy{}).share <= now.share;
         });
}

bool is_accepted(const Loss& loss, const Change& change, const Allowance& allowance, const BlockSize& block) {
  const Kernel& after = *change.after;
  const auto covers = [&](Limit limit) { return allowance_covers(allowance, after, limit, block); };
  if (covers(loss.limit)) return true;
  if (!loss.limit.is_floor()) return false;
  if (loss.limit.is_on_resident() && covers(limits::min_occupancy)) return true;
  Kernel with_accepted_growth = *change.before;
  for (const Metric metric : {figure::registers, figure::sgprs, figure::shared_bytes}) {
    if (covers({.metric = metric})) with_accepted_growth[metric] = after[metric];
  }
  const auto launches = [&](const Kernel& kernel) {
    return occupancy_of(kernel, block).value_or(Occupancy{}).launches;
  };
  if (loss.limit == limits::threads) return !launches(with_accepted_growth);
  return launches(with_accepted_growth) && !occupancy_loss(with_accepted_growth, after, block);
}

Violation violation_for(const Loss& loss, const Change& change, const Config& config, const BlockSize& block) {
  const Kernel& kernel = *change.after;
  Violation violation{.kernel = kernel,
                      .limit = loss.limit,
                      .value = static_cast<double>(loss.value),
                      .bound = static_cast<double>(loss.bound),
                      .level = level_for(kernel, config),
                      .block = block,
                      .before = change.before,
                      .against_base = true,
                      .is_new = !change.before};
  const bool is_guessed = loss.limit.is_floor() && block.origin == BlockOrigin::assumed;
  if (is_guessed && !is_lost_at_every_size(*change.before, kernel, block))
    violation.leniency = Leniency::guessed_block_size;
  if (kernel.debug) violation.leniency = Leniency::debug_build;
  if (!change.cause.toolchain_after.empty()) {
    violation.leniency = Leniency::base_of_other_toolchain;
    violation.other_toolchain = change.cause.toolchain_before;
  }
  if (violation.leniency != Leniency::none) violation.level = std::max(violation.level, Level::warn);
  violation.level = config.level.value_or(violation.level);
  return violation;
}

}  // namespace

Judgement regressions(const std::vector<Change>& changes, const Kernels& kernels, const Budget& budget,
                      const StatedLaunch& given) {
  std::map<Strings, const Allowance*> allowances;
  const std::vector<const Allowance*> in_order = allowances_of(kernels, budget);
  for (std::size_t at = 0; at < kernels.size(); ++at) allowances[key_of(kernels[at])] = in_order[at];

  Judgement judgement;
  for (const Change& change : changes) {
    if (!change.after ||
        (is_turned_off(change.after->source, budget.config) && level_for(*change.after, budget.config) == Level::off))
      continue;
    const BlockSize block = worst_of(block_sizes_for(*change.after, budget.config, given), *change.after,
                                     change.before ? &*change.before : nullptr);
    const Allowance* const allowance = allowances[key_of(*change.after)];
    auto occupancy = change.before ? occupancy_loss(*change.before, *change.after, block) : std::nullopt;
    if (occupancy && is_made_up_for(change, block, block_sizes_for(*change.before, budget.config, given)))
      occupancy.reset();
    for (const std::optional<Loss>& loss : {spill_loss(change), stack_loss(change), occupancy}) {
      if (!loss) continue;
      Violation violation = violation_for(*loss, change, budget.config, block);
      if (violation.level == Level::off) continue;
      if (allowance != nullptr && is_accepted(*loss, change, *allowance, block)) {
        judgement.accepted.push_back(std::move(violation));
      } else {
        judgement.violations.push_back(std::move(violation));
      }
    }
  }
  return judgement;
}

}  // namespace regblame::core
