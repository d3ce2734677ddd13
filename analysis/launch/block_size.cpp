#include "analysis/launch/block_size.hpp"

#include <algorithm>

#include "analysis/vocabulary.hpp"

namespace regblame::analysis {
namespace {

/// Every launch site counts. A run adds what they leave open, unless it is of another version or has none of their
/// sizes.
std::vector<BlockSize> observed_sizes(const Kernel& kernel) {
  const std::vector<LaunchShape>& sites = kernel.in_source.sites;
  const std::vector<Launch>& launches = kernel.in_run.launches;
  const auto has_run = [&](const LaunchShape& site) {
    return std::ranges::count(launches, site.threads, &Launch::threads) > 0;
  };
  const bool run_counts = sites.empty() || (kernel.in_run.is_of_this_compile && std::ranges::any_of(sites, has_run));
  std::vector<BlockSize> sizes;
  for (const Launch& launch : run_counts ? launches : std::vector<Launch>{})
    sizes.push_back({launch.threads, BlockOrigin::run, launch.dynamic_shared_bytes});
  for (const LaunchShape& site : sites) {
    if (!run_counts || !has_run(site) || site.dynamic_shared_bytes)
      sizes.push_back({site.threads, BlockOrigin::launch_site, site.dynamic_shared_bytes});
  }
  return sizes;
}

bool grew(const Kernel& before, const Kernel& after, Metric id) {
  return value_of(before, id) && value_of(after, id) > value_of(before, id);
}

}  // namespace

std::vector<BlockSize> block_sizes_of(const Kernel& kernel, const StatedLaunch& given, const StatedLaunch& ruled) {
  constexpr std::int64_t assumed_threads = 256;
  std::vector<BlockSize> sizes = observed_sizes(kernel);
  if (const MetricValue threads = given.threads ? given.threads : ruled.threads) {
    std::erase_if(sizes, [&](const BlockSize& size) { return size.threads != threads; });
    if (sizes.empty()) sizes.push_back({.threads = *threads});
    for (BlockSize& size : sizes) size.origin = given.threads ? BlockOrigin::given : BlockOrigin::budget;
  }
  if (const MetricValue& bound = kernel[metric::launch_bound]; bound && sizes.empty())
    sizes.push_back({*bound, BlockOrigin::launch_bounds});
  if (sizes.empty()) sizes.push_back({assumed_threads, BlockOrigin::assumed});
  if (const MetricValue shared = given.dynamic_shared_bytes ? given.dynamic_shared_bytes : ruled.dynamic_shared_bytes) {
    for (BlockSize& size : sizes) size.dynamic_shared_bytes = shared;
  }
  return sizes;
}

BlockSize worst_of(const std::vector<BlockSize>& sizes, const Kernel& kernel, const Kernel* before) {
  if (sizes.size() == 1) return sizes.front();
  const auto share_at = [](const Kernel& at, const BlockSize& size) {
    const Occupancy occupancy = occupancy_of(at, size).value_or(Occupancy{});
    return occupancy.launches ? occupancy.share : 0;
  };
  return std::ranges::min(sizes, {}, [&](const BlockSize& size) {
    const double now = share_at(kernel, size);
    const double then = before != nullptr ? share_at(*before, size) : 0;
    return std::pair(then > now ? now / then : 1, now);
  });
}

Harm harm_of(const Kernel& before, const Kernel& after, const BlockSize& block) {
  const std::optional<Occupancy> then = occupancy_of(before, block);
  const std::optional<Occupancy> now = occupancy_of(after, block);
  const bool is_known = block.origin != BlockOrigin::assumed;
  if (is_known && then && now && then->launches && !now->launches) return Harm::cannot_launch;
  if (grew(before, after, vocabulary_of(after).spills)) return Harm::spills;

  bool has_lost = grew(before, after, metric::registers) || grew(before, after, metric::shared_bytes);
  if (then && now && is_known) {
    has_lost = now->resident < then->resident;
  } else if (then && now) {
    const MetricValue blocks = blocks_by_shared_memory(after, block);
    has_lost =
        warps_by_registers(after) < warps_by_registers(before) ||
        (blocks && blocks != blocks_by_shared_memory(before, block) && grew(before, after, metric::shared_bytes));
  }
  if (has_lost) return Harm::occupancy;
  return grew(before, after, metric::stack_bytes) ? Harm::stack : Harm::none;
}

}  // namespace regblame::analysis
