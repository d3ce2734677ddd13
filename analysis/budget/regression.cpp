#include "analysis/budget/regression.hpp"

#include <algorithm>

#include "analysis/vocabulary.hpp"

namespace regblame::analysis {
namespace {

struct Loss {
  Level BasePolicy::*kind = nullptr;
  Limit limit;
  double value = 0;
  double bound = 0;
  BlockSize block{};
  std::optional<BlockSize> base_block{};
};

std::optional<Loss> growth(Level BasePolicy::*kind, Metric metric, const Kernel* before, const Kernel& after) {
  const MetricValue now = value_of(after, metric);
  const MetricValue then = before != nullptr ? value_of(*before, metric) : 0;
  if (!now || !then || *now <= std::max<std::int64_t>(*then, 0)) return std::nullopt;
  return Loss{.kind = kind,
              .limit = {.metric = metric},
              .value = static_cast<double>(*now),
              .bound = static_cast<double>(*then)};
}

bool can_launch(const Kernel& kernel, const BlockSize& block) {
  return occupancy_of(kernel, block).value_or(Occupancy{}).launches;
}

bool is_same_launch(const BlockSize& one, const BlockSize& other) {
  const bool both_known = one.dynamic_shared_bytes && other.dynamic_shared_bytes;
  return one.threads == other.threads && (!both_known || one.dynamic_shared_bytes == other.dynamic_shared_bytes);
}

bool has_launch(const std::vector<BlockSize>& sizes, const BlockSize& block) {
  return std::ranges::any_of(sizes, [&](const BlockSize& size) { return is_same_launch(size, block); });
}

/// Finds what one kernel lost.
class LossFinder {
 public:
  /// `before` is null for a new kernel.
  LossFinder(const Kernel* before, const Kernel& after, const Config& config, const StatedLaunch& given)
      : before_(before), after_(after), policy_(config.base), sizes_(judged_block_sizes(after, config, given)) {
    if (before != nullptr) base_sizes_ = judged_block_sizes(*before, config, given);
    std::erase_if(base_sizes_, [](const BlockSize& size) { return size.origin == BlockOrigin::assumed; });
  }

  std::vector<Loss> losses() const {
    std::vector<Loss> found;
    for (std::optional<Loss> loss : {memory_loss(), worst_launch_loss()}) {
      if (!loss) continue;
      if (!loss->limit.is_floor()) loss->block = worst_of(sizes_, after_, before_);
      found.push_back(*loss);
    }
    return found;
  }

  /// A size with which the base could not launch is none that the kernel is launched with.
  bool is_lost_at_every_size(BlockSize block) const {
    return std::ranges::all_of(usual_block_sizes, [&](std::int64_t threads) {
      block.threads = threads;
      return !can_launch(*before_, block) || loses_occupancy(block, block);
    });
  }

 private:
  /// Spills lie on the stack, so they are reported in its place.
  std::optional<Loss> memory_loss() const {
    const std::optional<Loss> spills = growth(&BasePolicy::spills, vocabulary_of(after_).spills, before_, after_);
    if (spills && policy_.spills <= policy_.stack) return spills;
    // Where callees' spills are not counted, they show only in the stack.
    const bool may_be_spills = before_ != nullptr && may_hide_spills(after_) && policy_.spills <= policy_.stack;
    const std::optional<Loss> stack =
        growth(may_be_spills ? &BasePolicy::spills : &BasePolicy::stack, metric::stack_bytes, before_, after_);
    return stack ? stack : spills;
  }

  /// The base's launch that `block` took the place of; nothing if the base has this one, or kept all of its own.
  std::optional<BlockSize> replaced_by(const BlockSize& block) const {
    if (block.origin == BlockOrigin::assumed || has_launch(base_sizes_, block)) return std::nullopt;
    std::vector<BlockSize> gone = base_sizes_;
    std::erase_if(gone, [&](const BlockSize& size) { return has_launch(sizes_, size); });
    if (gone.empty()) return std::nullopt;
    return worst_of(gone, *before_, nullptr);
  }

  bool loses_occupancy(const BlockSize& base_block, const BlockSize& block) const {
    constexpr double rounding = 1e-9;
    const Occupancy then = occupancy_of(*before_, base_block).value_or(Occupancy{});
    const Occupancy now = occupancy_of(after_, block).value_or(Occupancy{});
    const double share = now.launches ? now.share : 0;
    return then.launches && share + rounding < then.share * (1 - policy_.occupancy_tolerance);
  }

  std::optional<Loss> launch_failure(const BlockSize& block, const Occupancy& now) const {
    const std::optional<BlockSize> replaced = replaced_by(block);
    const bool is_guessed = block.origin == BlockOrigin::assumed;
    if (before_ == nullptr && is_guessed) return std::nullopt;
    const bool base_has_it = before_ != nullptr && (replaced || is_guessed || has_launch(base_sizes_, block));
    if (base_has_it && !can_launch(*before_, replaced.value_or(block))) return std::nullopt;
    return Loss{.kind = &BasePolicy::launch,
                .limit = limits::threads,
                .value = static_cast<double>(now.max_threads_per_block),
                .bound = static_cast<double>(block.threads),
                .block = block,
                .base_block = replaced};
  }

  std::optional<Loss> occupancy_loss(const BlockSize& block, const Occupancy& now) const {
    const std::optional<BlockSize> replaced = replaced_by(block);
    if (before_ == nullptr || !loses_occupancy(replaced.value_or(block), block)) return std::nullopt;
    // Launch bounds give only the largest size, so they cannot show that another was chosen.
    const bool size_changed =
        replaced && replaced->origin != BlockOrigin::launch_bounds && block.origin != BlockOrigin::launch_bounds;
    if (size_changed) {
      return Loss{.kind = &BasePolicy::occupancy,
                  .limit = limits::min_occupancy,
                  .value = now.share,
                  .bound = occupancy_of(*before_, *replaced).value().share,
                  .block = block,
                  .base_block = replaced};
    }
    if (!loses_occupancy(block, block)) return std::nullopt;
    return Loss{.kind = &BasePolicy::occupancy,
                .limit = resident_floor(after_),
                .value = static_cast<double>(now.resident),
                .bound = static_cast<double>(occupancy_of(*before_, block).value().resident),
                .block = block};
  }

  std::optional<Loss> worst_launch_loss() const {
    const auto harm = [&](const Loss& loss) {
      return std::tuple(policy_.*loss.kind, loss.limit != limits::threads, loss.value / loss.bound);
    };
    std::optional<Loss> worst;
    for (const BlockSize& block : sizes_) {
      const std::optional<Occupancy> now = occupancy_of(after_, block);
      if (!now) continue;
      const std::optional<Loss> loss = now->launches ? occupancy_loss(block, *now) : launch_failure(block, *now);
      if (loss && (!worst || harm(*loss) < harm(*worst))) worst = loss;
    }
    return worst;
  }

  const Kernel* before_;
  const Kernel& after_;
  const BasePolicy& policy_;
  std::vector<BlockSize> sizes_;
  std::vector<BlockSize> base_sizes_;  ///< those that are known
};

bool is_accepted(const Loss& loss, const Change& change, const Allowance& allowance) {
  const Kernel& after = *change.after;
  const auto covers = [&](Limit limit) { return allowance_covers(allowance, after, limit, loss.block); };
  if (covers(loss.limit)) return true;
  if (!loss.limit.is_floor() || !change.before || loss.base_block || !can_launch(*change.before, loss.block))
    return false;
  if (loss.limit.is_on_resident() && covers(limits::min_occupancy)) return true;
  Kernel with_accepted_growth = *change.before;
  for (const Metric metric : {metric::registers, metric::sgprs, metric::shared_bytes}) {
    if (covers({.metric = metric})) with_accepted_growth[metric] = after[metric];
  }
  if (loss.limit == limits::threads) return !can_launch(with_accepted_growth, loss.block);
  const Occupancy accepted = occupancy_of(with_accepted_growth, loss.block).value_or(Occupancy{});
  return accepted.launches && static_cast<double>(accepted.resident) <= loss.value;
}

/// Whether the edit alone, with the head's toolchain on both sides, has a loss of that kind.
bool is_lost_by_edit(const Loss& loss, const Change& change, const RecompiledKernels& recompiled, const Config& config,
                     const StatedLaunch& given) {
  const auto before = recompiled.find(key_of(*change.before));
  if (before == recompiled.end()) return false;
  return std::ranges::count(LossFinder(&before->second, *change.after, config, given).losses(), loss.kind,
                            &Loss::kind) > 0;
}

}  // namespace

Judgement regressions(const std::vector<Change>& changes, const Kernels& kernels, const Budget& budget,
                      const StatedLaunch& given, const RecompiledKernels& recompiled) {
  const Config& config = budget.config;
  Judgement judgement;
  if (config.level == Level::off) return judgement;
  std::map<Strings, const Allowance*> allowances;
  const std::vector<const Allowance*> in_order = allowances_of(kernels, budget);
  for (std::size_t at = 0; at < kernels.size(); ++at) allowances[key_of(kernels[at])] = in_order[at];

  for (const Change& change : changes) {
    if (!change.after) continue;
    const Severity severity = severity_against_base(*change.after, config);
    if (severity.level == Level::off) continue;
    const LossFinder finder(change.before ? &*change.before : nullptr, *change.after, config, given);
    for (const Loss& loss : finder.losses()) {
      Violation violation{.kernel = *change.after,
                          .limit = loss.limit,
                          .value = loss.value,
                          .bound = loss.bound,
                          .block = loss.block,
                          .before = change.before,
                          .base_block = loss.base_block,
                          .against_base = true,
                          .is_new = !change.before};
      if (loss.limit.is_floor() && loss.block.origin == BlockOrigin::assumed &&
          !finder.is_lost_at_every_size(loss.block))
        violation.leniency = Leniency::guessed_block_size;
      if (!change.cause.toolchain_before.empty() && !is_lost_by_edit(loss, change, recompiled, config, given)) {
        violation.leniency = Leniency::base_of_other_toolchain;
        violation.other_toolchain = change.cause.toolchain_before;
      }
      decide_level(violation, severity, config);
      violation.level = std::max(violation.level, config.base.*loss.kind);
      if (violation.level == Level::off) continue;
      const Allowance* const allowance = allowances[key_of(*change.after)];
      if (allowance != nullptr && is_accepted(loss, change, *allowance)) {
        judgement.accepted.push_back(std::move(violation));
      } else {
        judgement.violations.push_back(std::move(violation));
      }
    }
  }
  return judgement;
}

}  // namespace regblame::analysis
