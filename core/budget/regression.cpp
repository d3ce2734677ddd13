#include "core/budget/regression.hpp"

#include <algorithm>

namespace regblame::core {
namespace {

struct Loss {
  Limit limit;
  std::int64_t value;
  std::int64_t bound;
};

std::vector<Loss> losses_in(const Change& change, const Kernel& after, std::int64_t threads) {
  std::vector<Loss> losses;
  const Figure spills = value_of(after, Metric::spill_bytes);
  const Figure old_spills = change.before ? value_of(*change.before, Metric::spill_bytes) : 0;
  if (spills && old_spills && *spills > std::max<std::int64_t>(*old_spills, 0))
    losses.push_back({Limit::spill_bytes, *spills, *old_spills});
  if (!change.before) return losses;
  const auto now = occupancy_of(after, threads);
  const auto then = occupancy_of(*change.before, threads);
  if (!now || !then || !then->launches) return losses;
  if (!now->launches) {
    losses.push_back({Limit::threads, now->max_threads_per_block, threads});
  } else if (now->blocks_per_sm < then->blocks_per_sm) {
    losses.push_back({Limit::min_blocks_per_sm, now->blocks_per_sm, then->blocks_per_sm});
  }
  return losses;
}

bool is_accepted(const Kernel& kernel, Limit limit, const Judgement& judgement) {
  return std::ranges::any_of(judgement.accepted, [&](const Violation& accepted) {
    const bool same = std::tie(accepted.kernel.symbol, accepted.kernel.arch, accepted.kernel.source) ==
                      std::tie(kernel.symbol, kernel.arch, kernel.source);
    return same && (limit == Limit::spill_bytes) == (accepted.limit == Limit::spill_bytes) &&
           accepted.limit != Limit::stack_bytes;
  });
}

}  // namespace

std::vector<Violation> regressions(const std::vector<Change>& changes, const Config& config, const Judgement& judgement,
                                   std::int64_t threads) {
  std::vector<Violation> found;
  for (const Change& change : changes) {
    if (!change.after) continue;
    const Kernel& kernel = *change.after;
    const BlockSize block = block_size_for(kernel, config, threads);
    for (const Loss& loss : losses_in(change, kernel, block.threads)) {
      Violation violation{kernel,
                          loss.limit,
                          static_cast<double>(loss.value),
                          static_cast<double>(loss.bound),
                          level_for(kernel, config),
                          "",
                          block,
                          false,
                          "",
                          change.before,
                          true};
      if (kernel.debug) violation.leniency = "this is a -G build";
      if (!change.cause.toolchain_after.empty())
        violation.leniency = "the base was built with " + change.cause.toolchain_before;
      if (!violation.leniency.empty()) violation.level = std::max(violation.level, Level::warn);
      violation.level = config.level.value_or(violation.level);
      if (violation.level != Level::off && !is_accepted(kernel, loss.limit, judgement))
        found.push_back(std::move(violation));
    }
  }
  return found;
}

}  // namespace regblame::core
