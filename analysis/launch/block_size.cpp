#include "analysis/launch/block_size.hpp"

#include <algorithm>
#include <functional>

#include "analysis/vocabulary.hpp"

namespace regblame::analysis {
namespace {

/// Every launch site counts, and a run adds what they leave open. Its other sizes are of launches in other units, if it
/// is of this compile and has a size of theirs too.
std::vector<BlockSize> observed_sizes(const Kernel& kernel) {
  const std::vector<LaunchShape>& sites = kernel.in_source.sites;
  const std::vector<Launch>& launches = kernel.in_run.launches;
  const auto is_from = [](const Launch& launch, const LaunchShape& site) {
    return launch.threads == site.threads &&
           site.dynamic_shared_bytes.value_or(launch.dynamic_shared_bytes) == launch.dynamic_shared_bytes;
  };
  const auto has_a_site = [&](const Launch& launch) {
    return std::ranges::any_of(sites, std::bind_front(is_from, launch));
  };
  const bool all_count =
      sites.empty() || (kernel.in_run.is_of_this_compile && std::ranges::any_of(launches, has_a_site));
  std::vector<BlockSize> sizes;
  for (const Launch& launch : launches) {
    if (all_count || has_a_site(launch))
      sizes.push_back({launch.threads, BlockOrigin::run, launch.dynamic_shared_bytes});
  }
  for (const LaunchShape& site : sites) {
    if (std::ranges::none_of(launches, [&](const Launch& launch) { return is_from(launch, site); }))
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
