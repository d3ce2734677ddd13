#include "output/text/wording.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/names/name.hpp"
#include "analysis/names/shortening.hpp"

namespace regblame::output {

std::string some_of(const Strings& items, std::string_view separator, std::size_t most) {
  if (items.size() <= most) return join(items, separator);
  return fmt::format("{} and {} more",
                     join({items.begin(), items.begin() + static_cast<std::ptrdiff_t>(most)}, separator),
                     items.size() - most);
}

std::string name_of(const Kernel& kernel) {
  return analysis::parse_name(kernel.symbol).readable;
}

std::string brief_name(const Kernel& kernel) {
  return BriefNames().of(kernel);
}

BriefNames::BriefNames() : width_(std::clamp<std::size_t>(screen_width(), 106, 160) - 50) {}

void BriefNames::add(const Kernel& kernel) {
  const KernelName name = analysis::parse_name(kernel.symbol);
  shown_.try_emplace(name.readable);
  overloads_[name.readable + kernel.source].insert(name.parameters);
}

std::string BriefNames::of(const Kernel& kernel) {
  if (kernel.symbol.empty()) return "(unnamed)";
  const KernelName name = analysis::parse_name(kernel.symbol);
  if (shown_[name.readable].empty()) {
    Strings names;
    for (const auto& [readable, text] : shown_) names.push_back(readable);
    const Strings texts = analysis::shorten_apart(names, width_);
    for (std::size_t at = 0; at < names.size(); ++at) shown_[names[at]] = texts[at];
  }
  return shown_[name.readable] + (overloads_[name.readable + kernel.source].size() > 1 ? name.parameters : "");
}

std::string nearest_names(const std::string& typed, Strings choices) {
  constexpr std::size_t most = 3;
  Strings names;
  while (!choices.empty() && names.size() < most) {
    const std::string name = nearest(typed, choices);
    std::erase(choices, name);
    names.push_back("'" + name + "'");
  }
  if (names.empty()) return {};
  return (names.size() == 1 ? "; the nearest name is " : "; the nearest names are ") + join(names, ", ");
}

std::string short_id(const std::string& commit) {
  return commit.substr(0, 7);
}

std::string revision_name(const std::string& commit) {
  return commit.empty() ? "the working tree" : short_id(commit);
}

std::string title_of(const Commit& commit) {
  return fmt::format("{} \"{}\"", short_id(commit.id), commit.subject);
}

std::string value_or_mark(const MetricValue& value) {
  return value ? std::to_string(*value) : "?";
}

Cell change_cell(const Kernel* before, const Kernel* after, Metric metric) {
  const MetricValue now = value_of(after != nullptr ? *after : *before, metric);
  const MetricValue then = before != nullptr ? value_of(*before, metric) : now;
  if (!then || !now || then == now) return {value_or_mark(now), now == 0 ? Tone::faint : Tone::plain};
  return {fmt::format("{} -> {}", *then, *now), *now > *then ? Tone::worse : Tone::better};
}

void add_metric_columns(std::vector<Column>& columns, const Kernel& kernel) {
  for (const Metric metric : analysis::metrics_of(kernel))
    columns.push_back({analysis::title_of(kernel, metric), Content::number});
}

std::string occupancy_title(const Kernel& kernel) {
  const Vocabulary& words = analysis::vocabulary_of(kernel);
  return words.resident + "s/" + words.holder;
}

std::string resident_text(const Kernel& kernel, std::int64_t count, MetricValue before) {
  const Vocabulary& words = analysis::vocabulary_of(kernel);
  if (before && before != count)
    return fmt::format("{} -> {} {}s per {}", *before, count, words.resident, words.holder);
  return count_of(static_cast<std::size_t>(count), words.resident) + " per " + words.holder;
}

std::string caveat_of(const Kernel& kernel) {
  Strings caveats;
  if (kernel.stage == Stage::before_link) caveats.emplace_back("before link");
  if (kernel.link_failed) caveats.emplace_back("link failed");
  if (kernel.basis != Basis::measured) caveats.emplace_back(name_of(kernel.basis));
  return join(caveats, ", ");
}

Strings caveat_legend(const Kernels& kernels) {
  Strings lines;
  if (std::ranges::count(kernels, Stage::before_link, &Kernel::stage) > 0) {
    lines.emplace_back(
        "before link: relocatable code whose device link was not seen; registers and stack may be higher");
  }
  if (std::ranges::any_of(kernels, &Kernel::link_failed))
    lines.emplace_back("link failed: these are the counts that the device link gave before it failed");
  if (std::ranges::count(kernels, Basis::assumed, &Kernel::basis) > 0) {
    lines.emplace_back("assumed: compiled before the build configuration or a generated file changed");
  }
  if (std::ranges::count(kernels, Basis::replayed, &Kernel::basis) > 0) {
    lines.emplace_back("replayed: made by backfill with today's flags, which may not be those of that commit");
  }
  return lines;
}

Strings cause_lines(const analysis::Cause& cause) {
  Strings lines;
  if (!cause.files.empty()) lines.push_back("source: " + some_of(cause.files, ", ", 4));
  if (cause.files.empty() && cause.kind == analysis::CauseKind::source) lines.emplace_back("source");
  if (cause.has_flags()) {
    Strings parts;
    if (!cause.flags_removed.empty()) parts.push_back("dropped " + some_of(cause.flags_removed, " ", 6));
    if (!cause.flags_added.empty()) parts.push_back("added " + some_of(cause.flags_added, " ", 6));
    lines.push_back("flags: " + join(parts, "; "));
  }
  if (!cause.toolchain_after.empty())
    lines.push_back(fmt::format("toolchain: {} -> {}", cause.toolchain_before, cause.toolchain_after));
  if (!cause.generated.items().empty()) lines.push_back("generated: " + some_of(cause.generated.items(), ", ", 4));
  if (lines.empty() && cause.kind) lines.emplace_back("generated: a header outside the repository");
  return lines;
}

std::string former_name(const Kernel& before, const Kernel& after, std::optional<analysis::Match> match) {
  if (!match || match == analysis::Match::symbol) return {};
  if (name_of(before) != name_of(after)) {
    constexpr std::size_t short_enough = 24;
    const KernelName older = analysis::parse_name(before.symbol);
    const KernelName newer = analysis::parse_name(after.symbol);
    const bool is_instance = older.base == newer.base && !older.arguments.empty() && !newer.arguments.empty();
    const Strings changes = is_instance ? analysis::changed_arguments(older.readable, newer.readable) : Strings{};
    if (!changes.empty() && older.readable.size() > short_enough)
      return "template arguments: " + some_of(changes, "; ", 4);
    return "was " + analysis::shorten_apart({older.readable, newer.readable}, 60).front();
  }
  return before.source != after.source ? "moved from " + before.source : "new parameters";
}

std::string headline_of(const analysis::Finding& finding, const std::string& name) {
  const auto label_of = [&](Metric metric) {
    const std::string& unit = analysis::unit_of(finding.after, metric);
    const std::string& title = analysis::title_of(finding.after, metric);
    if (!unit.starts_with("bytes")) return unit;
    return (metric == metric::spill_bytes ? "spill" : title) + " bytes";
  };
  const auto step_of = [&](Metric metric) { return change_cell(&finding.before, &finding.after, metric).text; };
  std::string text =
      fmt::format("{}  {}  {} {}", name, finding.after.arch, label_of(finding.metric), step_of(finding.metric));
  const MetricValue now = value_of(finding.current, finding.metric);
  if (now != value_of(finding.after, finding.metric)) text += fmt::format(" (now {})", value_or_mark(now));
  const Metric beside =
      finding.metric == metric::registers ? analysis::vocabulary_of(finding.after).spills : metric::registers;
  const std::string other = step_of(beside);
  if (other != "?") text += other == "0" ? ", no spills" : fmt::format(", {} {}", label_of(beside), other);
  return text;
}

Strings attribution_lines(const analysis::Attribution& attribution) {
  const std::string merged = attribution.merged_in ? ", merged in " + short_id(attribution.merged_in->id) : "";
  const auto with_described = [&](const std::string& heading, std::size_t all) {
    Strings lines{heading + ":"};
    for (const Commit& candidate : attribution.described)
      lines.push_back(fmt::format("  {} by {}", title_of(candidate), candidate.author));
    if (all > attribution.described.size())
      lines.push_back(fmt::format("  and {} older", all - attribution.described.size()));
    return lines;
  };
  if (attribution.commit && !has_one_author(attribution)) {
    const std::size_t all = attribution.brought_in.items().size();
    return with_described(fmt::format("merge {}, {}, with {} that may have done it", title_of(*attribution.commit),
                                      attribution.commit->date, count_of(all, "commit")),
                          all);
  }
  if (const auto& commit = attribution.commit)
    return {fmt::format("commit {} by {}, {}{}", title_of(*commit), commit->author, commit->date, merged)};
  const std::size_t count = attribution.candidates.items().size();
  Strings others;
  if (attribution.uncommitted) others.emplace_back("uncommitted work");
  if (attribution.local_setting) others.emplace_back("a local flag");
  if (count == 0 && attribution.local_setting)
    return {attribution.uncommitted ? "uncommitted work, or a local flag" : "a local flag; no commit did this"};
  if (count == 0) return {attribution.uncommitted ? "not committed yet" : "no commit did this"};
  std::string heading = count == 1 ? "perhaps 1 commit" : "one of " + count_of(count, "commit");
  if (attribution.good == attribution.bad) {
    heading += " between the two builds";
  } else {
    heading += fmt::format(" in {}..{}", short_id(attribution.good),
                           attribution.bad.empty() ? "HEAD" : short_id(attribution.bad));
  }
  return with_described(heading + merged + (others.empty() ? "" : ", or " + join(others, ", or ")), count);
}

void print_new_kernel(const analysis::NewKernel& added, const std::string& name, Format format) {
  const MetricValue spills = analysis::spills_of(added.kernel);
  std::string metrics =
      value_or_mark(added.kernel[metric::registers]) + " " + analysis::unit_of(added.kernel, metric::registers);
  if (spills == 0) metrics += " and no spills";
  if (spills > 0)
    metrics += fmt::format(" and {} {}", *spills,
                           analysis::unit_of(added.kernel, analysis::vocabulary_of(added.kernel).spills));
  print_remark(fmt::format("{}  {}  is new since {}, with {}", name, added.kernel.arch, short_id(added.since), metrics),
               format, Tone::strong);
  Strings lines = attribution_lines(added.added_by);
  if (added.added_by.commit || !added.added_by.candidates.items().empty()) lines.front().insert(0, "added in ");
  for (const std::string& line : lines) print_remark("  " + line, format, Tone::caution);
}

void print_remark(const std::string& text, Format format, Tone tone) {
  if (format == Format::text) {
    say(text, tone);
  } else if (format == Format::markdown) {
    fmt::print("\n{}\n\n", markdown_text(trim(text)));
  } else {
    note(text);
  }
}

void print_unmeasured(const std::vector<Unknown>& units, const std::string& where, Format format,
                      std::string_view lister) {
  if (units.empty()) return;
  const auto name_of_unit = [](const Unknown& unit) { return unit.source.empty() ? "the log" : unit.source; };
  // What is left out on purpose matters least.
  const std::string& reason = std::ranges::min_element(units, {}, [](const Unknown& unit) {
                                return unit.kind == UnknownKind::not_needed;
                              })->reason;
  Strings alike;
  for (const Unknown& unit : units) {
    if (unit.reason == reason) alike.push_back(name_of_unit(unit));
  }
  constexpr std::size_t most_named = 3;
  std::string line = fmt::format("not measured{}: {}: {}", where, some_of(alike, ", ", most_named), reason);
  if (alike.size() < units.size()) line += fmt::format("; and {} for other reasons", units.size() - alike.size());
  if (alike.size() < units.size() || alike.size() > most_named) line += fmt::format("; {} lists them", lister);
  print_remark(line, format, Tone::caution);
}

}  // namespace regblame::output
