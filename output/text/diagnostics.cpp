#include "output/text/diagnostics.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "analysis/names/name.hpp"
#include "analysis/names/shortening.hpp"
#include "output/format/wrapping.hpp"
#include "output/text/wording.hpp"

namespace regblame::output {

using namespace analysis;

namespace {

std::string short_name(const Kernel& kernel) {
  return shorten(parse_name(kernel.symbol).readable, 100);
}

std::size_t width_of_names(const Whereabouts& reader) {
  return std::clamp<std::size_t>(reader.width / 2, 40, 100);
}

/// "72 registers", "16 bytes of stack".
std::string quantity(const Kernel& kernel, Metric metric, std::int64_t value) {
  return fmt::format("{} {}", value, unit_of(kernel, metric));
}

std::string_view severity_of(Level level) {
  return level == Level::error ? "error" : "warning";
}

std::string reason_for_leniency(const Violation& violation) {
  switch (violation.leniency) {
    case Leniency::guessed_block_size:
      return "the block size is unknown, and at some sizes there is no loss. Give it as 'threads' in regblame.toml";
    case Leniency::debug_build:
      return "this is a -G build";
    case Leniency::allowance_of_other_toolchain:
      return "its allowance was made with " + violation.other_toolchain;
    case Leniency::base_of_other_toolchain:
      return "the toolchain changed: the base was built with " + violation.other_toolchain;
    case Leniency::unmeasured_origin:
      return "it may have come from a file that is not measured on both sides";
    case Leniency::unsure_metrics:
      return "this measurement may be out of date";
    case Leniency::none:
      break;
  }
  return {};
}

std::string launch_in_base(const BlockSize& block) {
  std::string text = fmt::format("the base launches it with {} threads", block.threads);
  if (block.dynamic_shared_bytes > 0)
    text += fmt::format(" and {} bytes of dynamic shared memory", *block.dynamic_shared_bytes);
  return text;
}

std::string next_step_for(const Violation& violation, const std::string& name) {
  if (violation.is_new && violation.limit == limits::stack_bytes)
    return "see what uses its stack: regblame explain " + name;
  if (violation.is_new || violation.base_block) return "see what holds its registers: regblame explain " + name;
  if (violation.limit.is_floor() || violation.limit == limits::registers)
    return "find the cause: regblame bisect " + name;
  return fmt::format("find the cause: regblame bisect {} --metric {}", name, name_of(violation.limit));
}

std::string place_of(const Kernel& kernel, const Whereabouts& reader) {
  const SourceLine place = definition_of(kernel);
  if (place.file.empty()) return "regblame";
  const bool is_found = place.file.starts_with('/') || reader.directory == reader.root;
  return (is_found ? "" : reader.root + "/") + place.file + (place.line > 0 ? ":" + std::to_string(place.line) : "");
}

/// "32 -> 44 registers, 0 -> 16 bytes of stack"
std::string changed_metrics(const Kernel& before, const Kernel& after, std::optional<Metric> left_out = std::nullopt) {
  Strings changes;
  for (const Metric metric : metrics_of(after)) {
    if (metric != left_out && value_of(before, metric) != value_of(after, metric))
      changes.push_back(change_cell(&before, &after, metric).text + " " + unit_of(after, metric));
  }
  return join(changes, ", ");
}

Strings lines_for(const Violation& violation, const std::string& name, const Whereabouts& reader) {
  const Kernel& kernel = violation.kernel;
  Strings lines{
      fmt::format("{}: {}: {}", place_of(kernel, reader), severity_of(violation.level), summary_of(violation, name))};
  if (violation.before && violation.against_base) {
    const bool is_told = !violation.limit.is_floor() && violation.limit != limits::threads;
    lines.push_back(
        changed_metrics(*violation.before, kernel, is_told ? std::optional(violation.limit.metric) : std::nullopt));
  }
  const bool is_of_local_memory = violation.limit.is_on_spills() || violation.limit == limits::stack_bytes;
  if (!is_of_local_memory) {
    analysis::BlockSize block = violation.block;
    // A floor is held at the assumed size, so that is the one to speak of.
    const bool is_assumed = block.origin == BlockOrigin::assumed && violation.limit.is_floor();
    if (is_assumed) block.origin = BlockOrigin::given;
    const Kernel* const before = violation.before && !violation.base_block ? &*violation.before : nullptr;
    const bool is_loss_told = before != nullptr && violation.against_base && violation.limit.is_floor();
    lines.push_back((is_loss_told ? way_back(*before, kernel, block) : consequence(before, kernel, block)) +
                    (is_assumed ? " (block size assumed)" : ""));
    if (violation.base_block) lines.push_back(launch_in_base(*violation.base_block));
  } else if (kernel[metric::callee_spill_bytes] > 0) {
    lines.insert(lines.end(), kernel.notes.begin(), kernel.notes.end());  // they name the callees
  }
  if (violation.leniency != Leniency::none) lines.push_back("not failed: " + reason_for_leniency(violation));
  std::erase(lines, "");
  for (std::size_t at = 1; at < lines.size(); ++at) lines[at].insert(0, "  ");
  return lines;
}

}  // namespace

std::string summary_of(const Violation& violation) {
  return summary_of(violation, short_name(violation.kernel));
}

std::string summary_of(const Violation& violation, const std::string& kernel_name) {
  const Kernel& kernel = violation.kernel;
  const std::string name = kernel_name + (violation.is_new ? " is new, and" : "");
  const std::string on = kernel.arch.empty() ? "" : " on " + kernel.arch;
  if (violation.is_new && violation.against_base && !violation.limit.is_floor())
    return fmt::format("{} uses {}{}", name, quantity(kernel, violation.limit.metric, std::llround(violation.value)),
                       on);
  std::string_view bound_is = violation.over_allowance ? "its allowance is" : "the budget is";
  if (!violation.over_allowance && violation.limit.is_floor()) bound_is = "the budget needs at least";
  if (violation.against_base) bound_is = "the base had";
  const std::string where = violation.where.empty() ? "" : " (" + violation.where + ")";
  switch (violation.limit.kind) {
    case Limit::Kind::threads:
      return fmt::format("{} cannot launch with {} threads{}; its largest block is {}{}", name, violation.block.threads,
                         on, violation.value, where);
    case Limit::Kind::min_blocks_per_sm:
    case Limit::Kind::min_waves_per_simd:
      return fmt::format("{} fits {}{}; {} {}{}", name, resident_text(kernel, std::llround(violation.value)), on,
                         bound_is, violation.bound, where);
    case Limit::Kind::min_occupancy:
      return fmt::format("{} reaches {:.3g}% occupancy{}; {} {:.3g}%{}", name, 100 * violation.value, on, bound_is,
                         100 * violation.bound, where);
    default:
      return fmt::format("{} uses {}{}; {} {}{}", name,
                         quantity(kernel, violation.limit.metric, std::llround(violation.value)), on, bound_is,
                         violation.bound, where);
  }
}

std::string diagnostics_for(const std::vector<Violation>& violations, const Whereabouts& reader, std::size_t most) {
  const auto shown = std::span(violations).first(std::min(violations.size(), most));
  BriefNames names(width_of_names(reader));
  for (const Violation& violation : shown) names.add(violation.kernel);
  std::string text;
  for (const Violation& violation : shown) {
    const std::string name = names.of(violation.kernel);
    Strings lines = lines_for(violation, name, reader);
    if (text.empty()) {
      lines.push_back("  " + next_step_for(violation, shell_word(name)));
      if (violation.limit != limits::shared_bytes) lines.push_back("  find a cure: regblame tune " + shell_word(name));
    }
    text += fitted_lines(lines, reader.width);
  }
  if (violations.size() > most)
    text += fmt::format("regblame: note: and {} more; 'regblame check' lists them all\n", violations.size() - most);
  return text;
}

std::string notes_for(std::vector<Change> changes, const Whereabouts& reader, const BlockSizes& block_size) {
  constexpr std::size_t most = 5;
  sort_worst_first(changes, block_size);
  BriefNames names(width_of_names(reader));
  for (const Change& change : changes) names.add(change.latest());
  std::string text;
  for (const Change& change : std::span(changes).first(std::min(changes.size(), most))) {
    const Kernel& before = change.before.value();
    const Kernel& after = change.after.value();
    Strings lines{fmt::format("{}: note: {} on {}: {}", place_of(after, reader), names.of(after), after.arch,
                              changed_metrics(before, after))};
    const BlockSize block = block_size(after, &before);
    if (changes_occupancy(before, after, block)) lines.push_back("  " + consequence(&before, after, block));
    text += fitted_lines(lines, reader.width);
  }
  if (changes.size() > most)
    text += fmt::format("regblame: note: and {} more; 'regblame diff --previous' lists them\n", changes.size() - most);
  return text;
}

SourceLine definition_of(const Kernel& kernel) {
  if (!kernel.in_source.file.empty()) return {kernel.in_source.file, kernel.in_source.line};
  const KernelName name = parse_name(kernel.symbol);
  return {kernel.source, name.is_positioned_by_line && !name.positions.empty() ? name.positions.front() : 0};
}

std::string summary_of(const Undecided& undecided) {
  if (undecided.limit == limits::spill_bytes && spills_of(undecided.kernel)) {
    return fmt::format("{} on {}: {}; add '{}' to that rule, which counts its own ({})", short_name(undecided.kernel),
                       undecided.kernel.arch,
                       may_hide_spills(undecided.kernel)
                           ? "the compiler does not give the spills of the functions that it may call"
                           : "it spills registers, whose bytes are not known",
                       name_of(vocabulary_of(undecided.kernel).spills), undecided.where);
  }
  return fmt::format("{} on {}: its value for '{}' is not known ({})", short_name(undecided.kernel),
                     undecided.kernel.arch, name_of(undecided.limit), undecided.where);
}

std::string diagnostic_for(const FileError& error, Level level) {
  return fmt::format("{}: {}: {}", error.where(), severity_of(level), error.what());
}

}  // namespace regblame::output
