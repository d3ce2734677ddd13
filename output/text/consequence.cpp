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

std::string at_any_size(const Kernel* before, const Kernel& after, const BlockSize& size, const Occupancy& now) {
  const std::int64_t warps = warps_by_registers(after).value_or(0);
  const MetricValue former = before != nullptr ? warps_by_registers(*before) : std::nullopt;
  const Vocabulary& words = vocabulary_of(after);
  std::string text = fmt::format("registers allow {} {}s per {}", change_text(former, warps), words.warp, words.holder);
  if (const auto threshold = next_warp_threshold(after))
    text += fmt::format("; {}{} at {} {}", former == threshold->warps ? "back to " : "", threshold->warps,
                        threshold->registers, unit_of(after, metric::registers));
  if (blocks_by_shared_memory(after, size)) text += "; " + shared_memory_limit(before, after, size);
  if (now.max_threads_per_block < largest_block) text += fmt::format("; largest block {}", now.max_threads_per_block);
  return text;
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
  const auto percent = [&](const Kernel& kernel) {
    return fmt::format("{:.0f}%", 100 * occupancy_share(kernel, size));
  };
  if (size.origin != BlockOrigin::assumed) {
    if (occupancy_share(after, size) == 0) return fmt::format("cannot launch with {} threads", size.threads);
    return fmt::format("occupancy {} -> {} at {} threads", percent(before), percent(after), size.threads);
  }
  Strings parts;
  if (warps_by_registers(before) != warps_by_registers(after))
    parts.push_back(fmt::format("occupancy at most {} -> {}", percent(before), percent(after)));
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
    return count_of(static_cast<std::size_t>(*stated), "wave") + " per SIMD, as the compiler states";
  if (!now)
    return fmt::format("occupancy on {} is unknown",
                       after.arch.empty() ? "an unnamed architecture" : printable(after.arch));
  if (size.origin == BlockOrigin::assumed) return at_any_size(before, after, size, *now);
  Strings remarks;
  if (size.origin != BlockOrigin::given)
    remarks.push_back(fmt::format("block size from {}", origin_in_words(size.origin)));
  if (size.origin == BlockOrigin::run && !after.in_run.is_of_this_compile) remarks.back() += " of another version";
  if (has_unknown_shared(after, size)) remarks.emplace_back("dynamic shared memory unknown");
  return at_its_size(before, after, size, *now) + (remarks.empty() ? "" : " (" + join(remarks, "; ") + ")");
}

Cell blocks_cell(const Kernel* before, const Kernel& after, const BlockSize& block) {
  const auto count_for = [&](const Kernel& kernel) -> MetricValue {
    if (block.origin == BlockOrigin::assumed) return warps_by_registers(kernel);
    const auto occupancy = occupancy_of(kernel, block);
    if (!occupancy) return std::nullopt;
    return occupancy->launches ? occupancy->resident : 0;
  };
  const MetricValue now = count_for(after);
  const MetricValue then = before != nullptr ? count_for(*before) : now;
  if (!now) return "?";
  const Vocabulary& words = vocabulary_of(after);
  const std::string text =
      change_text(then, *now) +
      (block.origin == BlockOrigin::assumed && words.warp != words.resident ? " " + words.warp + "s" : "");
  if (!then || then == now) return text;
  return {text, now < then ? Tone::worse : Tone::better};
}

void add_occupancy_cells(std::vector<Cell>& row, const Kernel& kernel, const BlockSize& block, Format format) {
  // A program that reads the columns gets numbers.
  if (block.origin == BlockOrigin::assumed && format == Format::csv)
    return add_occupancy_cells(row, kernel, {.threads = block.threads}, format);
  const auto occupancy = occupancy_of(kernel, block);
  row.emplace_back(block.origin == BlockOrigin::assumed ? "?" : std::to_string(block.threads));
  row.push_back(blocks_cell(nullptr, kernel, block));
  if (!occupancy) {
    row.emplace_back("?");
  } else if (block.origin == BlockOrigin::assumed) {
    Kernel lightest = kernel;
    lightest[metric::registers] = 1;
    row.emplace_back(fmt::format("<= {:.0f}%", 100 * static_cast<double>(warps_by_registers(kernel).value_or(0)) /
                                                   static_cast<double>(warps_by_registers(lightest).value_or(1))));
  } else if (!occupancy->launches) {
    row.emplace_back("cannot launch", Tone::worse);
  } else {
    row.emplace_back(fmt::format("{}{:.0f}%", has_unknown_shared(kernel, block) && format != Format::csv ? "<= " : "",
                                 100 * occupancy->share));
  }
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
