#include "output/text/consequence.hpp"

#include <fmt/core.h>

#include "analysis/tune/aim.hpp"
#include "output/text/wording.hpp"

namespace regblame::output {
namespace {

using namespace analysis;

std::string change_text(MetricValue before, std::int64_t after) {
  return before && before != after ? fmt::format("{} -> {}", *before, after) : std::to_string(after);
}

std::string shared_memory_limit(const Kernel* before, const Kernel& after, const BlockSize& size) {
  const Vocabulary& words = vocabulary_of(after);
  const MetricValue blocks = blocks_by_shared_memory(after, size);
  if (!blocks) return words.shared_memory + " no longer limits it";
  const MetricValue former = before != nullptr ? blocks_by_shared_memory(*before, size) : std::nullopt;
  return fmt::format("{} {}allows {} blocks per {}", words.shared_memory, before != nullptr && !former ? "now " : "",
                     change_text(former, *blocks), words.block_holder);
}

std::string percent(const Kernel& kernel, const BlockSize& size) {
  return fmt::format("{:.0f}%", 100 * occupancy_share(kernel, size));
}

/// "100% -> 75%", or "75%" alone.
std::string percent_change(const Kernel* before, const Kernel& after, const BlockSize& size) {
  const bool differs =
      before != nullptr && occupancy_of(*before, size) && percent(*before, size) != percent(after, size);
  return (differs ? percent(*before, size) + " -> " : "") + percent(after, size);
}

/// "75% needs 40 registers or fewer"; empty where fewer would gain nothing.
std::string next_gain(const Kernel& kernel, const BlockSize& size) {
  const std::vector<std::int64_t> caps = caps_to_aim_at(kernel, size);
  if (caps.empty()) return {};
  Kernel capped = kernel;
  capped[metric::registers] = caps.front();
  std::string aim = percent(capped, size);
  if (size.origin != BlockOrigin::assumed)
    aim += " (" + resident_text(kernel, occupancy_of(capped, size).value().resident) + ")";
  return fmt::format("{} needs {} {} or fewer", aim, caps.front(), unit_of(kernel, metric::registers));
}

/// Whether its vendor gives occupancy in warps, which need no block size, and not in blocks.
bool counts_warps(const Kernel& kernel) {
  return vocabulary_of(kernel).warp == vocabulary_of(kernel).resident;
}

std::string at_any_size(const Kernel* before, const Kernel& after, const BlockSize& size, const Occupancy& now) {
  Strings parts{"occupancy at most " + percent_change(before, after, size), next_gain(after, size)};
  if (counts_warps(after)) {
    const MetricValue former = before != nullptr ? warps_by_registers(*before) : std::nullopt;
    parts.front() += " (" + resident_text(after, warps_by_registers(after).value_or(0), former) + ")";
  }
  if (blocks_by_shared_memory(after, size)) parts.push_back(shared_memory_limit(before, after, size));
  if (now.max_threads_per_block < largest_block)
    parts.push_back(fmt::format("largest block {}", now.max_threads_per_block));
  std::erase(parts, "");
  return join(parts, "; ");
}

/// " (block size from a launch site)"
std::string remarks_on(const Kernel& kernel, const BlockSize& size) {
  Strings remarks;
  if (size.origin != BlockOrigin::given)
    remarks.push_back(fmt::format("block size from {}", origin_in_words(size.origin)));
  if (size.origin == BlockOrigin::run && !kernel.in_run.is_of_this_compile) remarks.back() += " of another version";
  if (has_unknown_shared(kernel, size)) remarks.emplace_back("dynamic shared memory unknown");
  return remarks.empty() ? "" : " (" + join(remarks, "; ") + ")";
}

std::string at_its_size(const Kernel* before, const Kernel& after, const BlockSize& size, const Occupancy& now) {
  const auto then = before != nullptr ? occupancy_of(*before, size) : std::nullopt;
  const auto threshold = next_threshold(after, size);
  const std::string& shared_memory = vocabulary_of(after).shared_memory;
  std::string text = fmt::format("at {} threads", size.threads);
  if (size.dynamic_shared_bytes > 0)
    text += fmt::format(" and {} bytes of dynamic {}", *size.dynamic_shared_bytes, shared_memory);
  if (now.resident == 0 && now.limiter == "shared_memory")
    return text + ": cannot launch; that is more " + shared_memory + " than a block can have";
  if (!now.launches) {
    text += fmt::format(": cannot launch; the largest block is {} threads", now.max_threads_per_block);
    return threshold && now.resident == 0 ? fmt::format("{}; it launches at {} registers", text, threshold->registers)
                                          : text;
  }
  text += has_unknown_shared(after, size) ? ": at most " : ": ";
  text += resident_text(after, now.resident, then ? MetricValue(then->resident) : std::nullopt);
  if (threshold) {
    const bool back = then && then->resident == threshold->resident;
    text += fmt::format("; {}{} at {} {}", back ? "back to " : "", threshold->resident, threshold->registers,
                        unit_of(after, metric::registers));
  } else if (now.limiter != "warps") {
    text +=
        ", limited by " + (now.limiter == "blocks" ? "the most blocks an SM can hold" : limiter_in_words(after, now));
  }
  if (now.max_threads_per_block < after[metric::launch_bound].value_or(largest_block))
    text += fmt::format("; largest block {}", now.max_threads_per_block);
  if (now.idle_lanes > 0)
    text += fmt::format("; {} idle in each block", count_of(static_cast<std::size_t>(now.idle_lanes), "lane"));
  return text;
}

std::string time_of_a_launch(const Kernel& kernel) {
  const Launch total = total_of(kernel.in_run.launches);
  return fmt::format("{} +- {}",
                     duration_text(static_cast<double>(total.nanoseconds) / static_cast<double>(total.count)),
                     duration_text(static_cast<double>(total.deviation)));
}

}  // namespace

bool changes_occupancy(const Kernel& before, const Kernel& after, const BlockSize& size) {
  const std::optional<Occupancy> then = occupancy_of(before, size);
  const std::optional<Occupancy> now = occupancy_of(after, size);
  if (!then || !now) return true;
  if (size.origin != BlockOrigin::assumed) return then->resident != now->resident || !now->launches || !then->launches;
  return warps_by_registers(before) != warps_by_registers(after) ||
         blocks_by_shared_memory(before, size) != blocks_by_shared_memory(after, size);
}

std::string occupancy_change(const Kernel& before, const Kernel& after, const BlockSize& size) {
  if (!occupancy_of(before, size) || !occupancy_of(after, size)) return "occupancy unknown";
  if (!changes_occupancy(before, after, size)) return "same occupancy";
  if (size.origin != BlockOrigin::assumed) {
    if (occupancy_share(after, size) == 0) return fmt::format("cannot launch with {} threads", size.threads);
    return fmt::format("occupancy {} at {} threads", percent_change(&before, after, size), size.threads);
  }
  Strings parts;
  if (warps_by_registers(before) != warps_by_registers(after))
    parts.push_back("occupancy at most " + percent_change(&before, after, size));
  if (blocks_by_shared_memory(before, size) != blocks_by_shared_memory(after, size))
    parts.push_back(shared_memory_limit(&before, after, size));
  return join(parts, "; ");
}

std::string limiter_in_words(const Kernel& kernel, const Occupancy& occupancy) {
  if (occupancy.limiter == "shared_memory") return vocabulary_of(kernel).shared_memory;
  if (occupancy.limiter == "warps") return vocabulary_of(kernel).warp + "s";
  const std::optional<Metric> metric = find_metric(occupancy.limiter);
  return metric && !spec_of(*metric).unit.empty() ? unit_of(kernel, *metric) : occupancy.limiter;
}

std::string_view origin_in_words(BlockOrigin origin) {
  constexpr std::string_view words[] = {"", "regblame.toml", "a run", "a launch site", "its launch bounds", ""};
  return words[static_cast<std::size_t>(origin)];
}

bool has_unknown_shared(const Kernel& kernel, const BlockSize& block) {
  return !block.dynamic_shared_bytes &&
         (kernel.in_source.has_dynamic_shared || block.origin == BlockOrigin::launch_site);
}

std::string consequence(const Kernel* before, const Kernel& after, const BlockSize& size) {
  const auto now = occupancy_of(after, size);
  if (const MetricValue stated = after[metric::stated_waves]; stated && !now)
    return count_of(static_cast<std::size_t>(*stated), "wave") + " per SIMD, as the compiler says";
  if (!now)
    return fmt::format("occupancy on {} is unknown",
                       after.arch.empty() ? "an unnamed architecture" : printable(after.arch));
  if (size.origin == BlockOrigin::assumed) return at_any_size(before, after, size, *now);
  return at_its_size(before, after, size, *now) + remarks_on(after, size);
}

std::string way_back(const Kernel& before, const Kernel& after, const BlockSize& size) {
  const std::optional<Occupancy> now = occupancy_of(after, size);
  const bool is_by_registers = now && now->launches && before[metric::shared_bytes] == after[metric::shared_bytes] &&
                               !next_gain(after, size).empty();
  if (!is_by_registers) return consequence(&before, after, size);
  if (size.origin == BlockOrigin::assumed) return next_gain(after, size);
  return fmt::format("at {} threads, {}{}", size.threads, next_gain(after, size), remarks_on(after, size));
}

Cell occupancy_cell(const Kernel* before, const Kernel& after, const BlockSize& block) {
  if (!occupancy_of(after, block)) return "?";
  if (occupancy_share(after, block) == 0) return {"cannot launch", Tone::worse};
  const bool is_a_ceiling = block.origin == BlockOrigin::assumed || has_unknown_shared(after, block);
  const std::string text = (is_a_ceiling ? "<= " : "") + percent_change(before, after, block);
  if (before == nullptr || !contains(text, "->")) return text;
  return {text, occupancy_share(after, block) < occupancy_share(*before, block) ? Tone::worse : Tone::better};
}

void add_occupancy_cells(std::vector<Cell>& row, const Kernel& kernel, const BlockSize& block, Format format) {
  // A program that reads the columns gets numbers.
  if (block.origin == BlockOrigin::assumed && format == Format::csv)
    return add_occupancy_cells(row, kernel, {.threads = block.threads}, format);
  const auto occupancy = occupancy_of(kernel, block);
  const bool is_known = block.origin != BlockOrigin::assumed;
  row.emplace_back(is_known ? std::to_string(block.threads) : "?");
  MetricValue resident = counts_warps(kernel) ? warps_by_registers(kernel) : std::nullopt;
  if (is_known && occupancy) resident = occupancy->launches ? occupancy->resident : 0;
  row.emplace_back(value_or_mark(resident));
  row.push_back(occupancy_cell(nullptr, kernel, block));
  if (format == Format::csv) row.back().text = replace_all(row.back().text, "<= ", "");
}

std::string duration_text(double nanoseconds) {
  for (const char* unit : {"ns", "us", "ms"}) {
    if (nanoseconds < 999.5) return fmt::format("{:.3g} {}", nanoseconds, unit);
    nanoseconds /= 1000;
  }
  return fmt::format("{:.1f} s", nanoseconds);
}

std::string timing_of(const Kernel* before, const Kernel& after) {
  const std::optional<double> share = share_of_time(after);
  if (!share) return {};
  const std::string text = fmt::format("{:.{}f}% of GPU time", 100 * *share, *share < 0.1 ? 1 : 0);
  const bool were_both_run = before != nullptr && before->in_run.is_of_this_compile &&
                             after.in_run.is_of_this_compile && before->in_run.gpu == after.in_run.gpu &&
                             before->measurement != after.measurement;
  if (!were_both_run) return text + (after.in_run.is_of_this_compile ? "" : " in a run of another version");
  return fmt::format("{}; a launch took {} -> {} on {}", text, time_of_a_launch(*before), time_of_a_launch(after),
                     after.in_run.gpu);
}

}  // namespace regblame::output
