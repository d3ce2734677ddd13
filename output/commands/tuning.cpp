#include "output/commands/tuning.hpp"

#include <fmt/format.h>

#include "analysis/vocabulary.hpp"
#include "output/format/table.hpp"
#include "output/text/consequence.hpp"
#include "output/text/records.hpp"
#include "output/text/wording.hpp"

namespace regblame::output {
namespace {

constexpr const char* no_change = "within the spread";

std::string duration(const analysis::Times& times) {
  return duration_text(analysis::median_of(times));
}

std::string verdict_on(const analysis::Times& before, const analysis::Times& after) {
  if (analysis::is_gain(before, after)) return fmt::format("{:.1f}% less", 100 * analysis::saving(before, after));
  // NOLINTNEXTLINE(readability-suspicious-call-argument): the other way round, it is a loss
  if (analysis::is_gain(after, before)) return fmt::format("{:.1f}% more", -100 * analysis::saving(before, after));
  return no_change;
}

Json json_of_times(const analysis::Times& before, const analysis::Times& after) {
  const bool is_gain = !after.empty() && analysis::is_gain(before, after);
  return Json::object({{"nanoseconds_before", Json::list(before)},
                       {"nanoseconds_after", Json::list(after)},
                       {"gain", is_gain ? Json(analysis::saving(before, after)) : Json()}});
}

}  // namespace

Strings conclusion_of(const analysis::Tuning& tuning) {
  Strings lines;
  if (tuning.aim == analysis::Aim::nothing) {
    lines.emplace_back("Nothing to gain: it does not spill, and registers do not limit its occupancy.");
  } else if (!tuning.is_confirmed) {
    lines.push_back(fmt::format("No cure among {}.", count_of(tuning.candidates.size(), "candidate")));
    for (const analysis::CureCandidate& candidate : tuning.candidates) {
      if (candidate.is_cure && lines.size() < 3)
        lines.push_back(fmt::format("{} would be one, but {}.", text_of(candidate.cure), candidate.remark));
    }
  } else {
    const analysis::CureCandidate& best = tuning.candidates.front();
    const Kernel& kernel = best.kernel.value();
    lines.push_back(fmt::format("Best: {}{}. Registers {}, no spills, occupancy {} -> {}.", text_of(best.cure),
                                best.cure.flag.empty() ? "" : " for all of " + kernel.source,
                                change_cell(&tuning.kernel, &kernel, metric::registers).text,
                                occupancy_cell(nullptr, tuning.kernel, tuning.block).text,
                                occupancy_cell(nullptr, kernel, tuning.block).text));
    Strings others;
    for (const auto& [before, after] : tuning.side_effects)
      others.push_back(fmt::format("{} on {} {}", brief_name(before), before.arch,
                                   change_cell(&before, &after, metric::registers).text));
    lines.push_back(
        "Confirmed on the whole unit. " +
        (others.empty() ? "No other kernel changes." : "Registers also change in " + some_of(others, ", ", 4) + "."));
  }
  std::ranges::copy(tuning.notes, std::back_inserter(lines));
  if (tuning.is_confirmed) lines.emplace_back("Time was not measured, and fewer registers are not always faster.");
  return lines;
}

void print_tuning(const analysis::Tuning& tuning) {
  constexpr const char* aims[] = {"", "; aiming at more occupancy", "; aiming at no spills", "; it cannot launch"};
  constexpr std::size_t most_rows = 6;
  const Kernel& kernel = tuning.kernel;
  const bool is_known = tuning.block.origin != analysis::BlockOrigin::assumed;
  say(fmt::format("{}  {}  {}{}{}", brief_name(kernel), kernel.arch, kernel.source,
                  is_known ? fmt::format(", {} threads", tuning.block.threads) : "",
                  aims[static_cast<std::size_t>(tuning.aim)]),
      Tone::strong);
  const Strings conclusion = conclusion_of(tuning);
  say(conclusion.front());
  const Metric spills = analysis::vocabulary_of(kernel).spills;
  Table table{{{"candidate", Content::answer},
               {analysis::title_of(kernel, metric::registers), Content::number},
               {analysis::title_of(kernel, spills), Content::number},
               {analysis::title_of(kernel, metric::stack_bytes), Content::number},
               {"occupancy", Content::number},
               {"", Content::answer}}};
  const auto add_row = [&](const std::string& text, const Kernel& own, Cell remark) {
    table.rows.push_back({text, change_cell(nullptr, &own, metric::registers), change_cell(nullptr, &own, spills),
                          change_cell(nullptr, &own, metric::stack_bytes), occupancy_cell(nullptr, own, tuning.block),
                          std::move(remark)});
  };
  add_row("as it is", kernel, "");
  for (const analysis::CureCandidate& candidate : tuning.candidates) {
    if (!candidate.kernel || table.rows.size() > most_rows) continue;
    const bool is_best = tuning.is_confirmed && table.rows.size() == 1;
    add_row(text_of(candidate.cure), *candidate.kernel,
            is_best ? Cell("best", Tone::better) : Cell(candidate.remark, Tone::caution));
  }
  print_table(table, Format::text);
  for (const std::string& line : std::span(conclusion).subspan(1)) say(line);
}

void print_timing(const analysis::Timing& timing) {
  const bool has_gain = !timing.total_after.empty();
  say(has_gain ? fmt::format("GPU time on {}: {} -> {}, {}", timing.gpu, duration(timing.total_before),
                             duration(timing.total_after), verdict_on(timing.total_before, timing.total_after))
               : fmt::format("No candidate is faster on {} by more than the spread of the times.", timing.gpu),
      Tone::strong);
  Table table{{{"kernel", Content::name},
               {"before", Content::number},
               {"after", Content::number},
               {""},
               {"edit", Content::answer}}};
  for (const analysis::TimedKernel& timed : timing.kernels) {
    const bool has_changed = has_gain && verdict_on(timed.before, timed.after) != no_change;
    if (has_gain && !has_changed) continue;
    table.rows.push_back({name_of(timed.kernel), duration(timed.before), has_gain ? duration(timed.after) : "",
                          has_gain ? verdict_on(timed.before, timed.after) : "",
                          timed.cure ? text_of(*timed.cure) : ""});
  }
  print_table(table, Format::text);
  if (table.rows.size() < timing.kernels.size())
    say(fmt::format("{} {}.", count_of(timing.kernels.size() - table.rows.size(), "other kernel"), no_change),
        Tone::faint);
  for (const auto& [source, flag] : timing.flags)
    say(fmt::format("Compile {} with {}; a patch cannot do that for you.", source, flag));
  for (const std::string& dropped : timing.dropped) say("Dropped " + dropped, Tone::caution);
  say(fmt::format("Medians of {}, after {}. Results were checked only by the program's exit status.",
                  count_of(timing.total_before.size(), "run"), count_of(timing.builds, "build")),
      Tone::faint);
}

void print_patch(const std::string& patch) {
  for (const std::string& line : split(patch, "\r\n")) {
    Tone tone = Tone::plain;
    if (line.starts_with('+')) tone = Tone::better;
    if (line.starts_with('-')) tone = Tone::worse;
    say(replace_all(line, "\t", "    "), tone);
  }
}

Json json_of_tuning(const analysis::Tuning& tuning) {
  const auto json_of_own = [&](const Kernel& kernel) {
    return json_of_kernel(kernel, tuning.block).add({{"occupancy", json_of_occupancy(kernel, tuning.block)}});
  };
  const auto json_of = [&](const analysis::CureCandidate& candidate) {
    return Json::object({{"text", text_of(candidate.cure)},
                         {"flag", Json::known(candidate.cure.flag)},
                         {"cures", candidate.is_cure},
                         {"kernel", candidate.kernel ? json_of_own(*candidate.kernel) : Json()},
                         {"remark", Json::known(candidate.remark)}});
  };
  const auto json_of_effect = [](const analysis::SideEffect& effect) {
    return Json::object({{"before", json_of_kernel(effect.before)}, {"after", json_of_kernel(effect.after)}});
  };
  return Json::object({{"kernel", json_of_own(tuning.kernel)},
                       {"aim", name_of(tuning.aim)},
                       {"best", tuning.is_confirmed ? json_of(tuning.candidates.front()) : Json()},
                       {"candidates", Json::list(tuning.candidates, json_of)},
                       {"side_effects", Json::list(tuning.side_effects, json_of_effect)},
                       {"notes", Json::list(tuning.notes)}});
}

Json json_of_timing(const analysis::Timing& timing) {
  const auto json_of = [](const analysis::TimedKernel& timed) {
    return json_of_times(timed.before, timed.after)
        .add({{"kernel", json_of_kernel(timed.kernel)}, {"text", timed.cure ? Json(text_of(*timed.cure)) : Json()}});
  };
  const auto json_of_flag = [](const auto& flag) {
    return Json::object({{"source", flag.first}, {"flag", flag.second}});
  };
  return Json::object({{"gpu", timing.gpu},
                       {"total", json_of_times(timing.total_before, timing.total_after)},
                       {"kernels", Json::list(timing.kernels, json_of)},
                       {"flags", Json::list(timing.flags, json_of_flag)},
                       {"dropped", Json::list(timing.dropped)},
                       {"builds", timing.builds}});
}

}  // namespace regblame::output
