#include "replay/explain.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cli/commands/commands.hpp"
#include "output/kernel_tables.hpp"
#include "output/reading.hpp"
#include "output/records.hpp"
#include "output/wording.hpp"
#include "replay/what_if.hpp"

namespace regblame::cli {
namespace {

using replay::Explanation;

constexpr std::size_t most_lines = 8;

struct Report {
  Explanation now;
  core::Strings notes;
  std::optional<core::Kernel> before;
  std::vector<replay::Rise> rises;
};

std::string place_text(const core::SourceLine& place) {
  return fmt::format("{}:{}", place.file, place.line);
}

std::string source_text(const Explanation& entry, const core::SourceLine& place) {
  const auto text = entry.texts.find(place.file);
  const auto lines = text == entry.texts.end() ? std::vector<std::string_view>{} : core::lines_of(text->second);
  const std::string_view line =
      place.line >= 1 && place.line <= std::ssize(lines) ? lines[static_cast<std::size_t>(place.line - 1)] : "";
  return core::replace_all(line.substr(0, line.find_last_not_of("\r\n") + 1), "\t", "  ");
}

core::Strings notes_on(const Explanation& entry, const core::BlockSize& block) {
  constexpr std::string_view uses[] = {"an array or struct that is indexed at run time, or whose address is taken",
                                       "the frame of a function that is not inlined",
                                       "the slow path of a math function, taken only for huge arguments",
                                       "the arguments of printf or assert"};
  core::Strings notes = core::read_out(entry.kernel, block);
  for (const auto& [use, places] : entry.analysis.other_local_uses) {
    core::Strings named;
    for (const core::SourceLine& place : places) {
      if (named.size() <= most_lines) named.push_back(named.size() < most_lines ? place_text(place) : "...");
    }
    notes.push_back(
        fmt::format("Local memory for {}: {}.", uses[static_cast<std::size_t>(use)], core::join(named, ", ")));
  }
  notes.insert(notes.end(), entry.analysis.notes.begin(), entry.analysis.notes.end());
  return notes;
}

void print_peak(const Explanation& entry) {
  const auto& pressure = entry.analysis.pressure;
  const core::LineCount& peak = pressure.front();
  say(fmt::format("Live registers peak at {}, at {}{}", peak.count, place_text(peak.place),
                  peak.called_from ? ", inlined from " + place_text(*peak.called_from) : ""),
      Tone::strong);
  if (!entry.texts.contains(peak.place.file)) return;
  Table table{{{"live", Content::number}, {"line", Content::number}, {"", Content::prose}}};
  const std::int64_t last = std::min(peak.place.line + 5, std::ssize(core::lines_of(entry.texts.at(peak.place.file))));
  for (core::SourceLine place{peak.place.file, std::max<std::int64_t>(peak.place.line - 5, 1)}; place.line <= last;
       ++place.line) {
    const auto line = std::ranges::find(pressure, place, &core::LineCount::place);
    table.rows.push_back(
        {{line == pressure.end() ? "" : std::to_string(line->count), place == peak.place ? Tone::worse : Tone::plain},
         {std::to_string(place.line), Tone::faint},
         source_text(entry, place)});
  }
  print_table(table, Format::text);
}

void print_spills(const Explanation& entry) {
  const auto& spills = entry.analysis.spills;
  say("Spilled bytes by line", Tone::strong);
  Table table{{{"stores", Content::number}, {"loads", Content::number}, {""}, {"line"}, {"", Content::prose}}};
  for (const core::LineCount& line : std::span(spills).first(std::min(spills.size(), most_lines))) {
    table.rows.push_back({std::to_string(line.store_bytes),
                          std::to_string(line.count - line.store_bytes),
                          {line.in_loop ? "in a loop" : "", Tone::worse},
                          place_text(line.place) + (line.called_from ? " from " + place_text(*line.called_from) : ""),
                          std::string(core::trim(source_text(entry, line.place)))});
  }
  print_table(table, Format::text);
  if (spills.size() > most_lines)
    say(fmt::format("and {} more lines; --json has them all", spills.size() - most_lines), Tone::faint);
}

void print_report(const Report& report, const std::string& base) {
  const core::Kernel& kernel = report.now.kernel;
  say(fmt::format("{}  {}  {}", brief_name(kernel), kernel.arch, kernel.source), Tone::strong);
  for (const std::string& line : report.notes) say_wrapped(line);
  if (!report.now.analysis.pressure.empty()) print_peak(report.now);
  if (!report.now.analysis.spills.empty()) print_spills(report.now);
  if (!report.before) return;
  say(fmt::format("Since {}: registers {}{}", base, step_cell(&*report.before, &kernel, core::Metric::registers).text,
                  report.rises.empty() ? "; no line holds more" : ""),
      Tone::strong);
  Table table{{{"live", Content::number}, {"line"}, {"", Content::prose}}};
  for (const replay::Rise& rise : std::span(report.rises).first(std::min(report.rises.size(), most_lines))) {
    table.rows.push_back(
        {{fmt::format("{} -> {}", rise.before ? std::to_string(*rise.before) : "new", rise.after), Tone::worse},
         place_text(rise.place),
         std::string(core::trim(source_text(report.now, rise.place)))});
  }
  print_table(table, Format::text);
}

Json json_of_place(const core::SourceLine& place) {
  return Json::object({{"file", place.file}, {"line", place.line}});
}

Json json_of_line(const core::LineCount& line) {
  return json_of_place(line.place)
      .add({{"count", line.count},
            {"in_loop", line.in_loop},
            {"called_from", line.called_from ? json_of_place(*line.called_from) : Json()}});
}

Json json_of_report(const Report& report, const core::BlockSize& block) {
  const core::Analysis& analysis = report.now.analysis;
  Json uses = Json::array();
  for (const auto& [use, places] : analysis.other_local_uses) {
    for (const core::SourceLine& place : places) uses.push(json_of_place(place).add({{"use", name_of(use)}}));
  }
  return Json::object(
      {{"kernel", json_of_kernel(report.now.kernel)},
       {"occupancy", json_of_occupancy(report.now.kernel, block)},
       {"pressure", Json::list(analysis.pressure, json_of_line)},
       {"spills", Json::list(analysis.spills,
                             [](const core::LineCount& line) {
                               return json_of_line(line).add(
                                   {{"store_bytes", line.store_bytes}, {"load_bytes", line.count - line.store_bytes}});
                             })},
       {"local_uses", uses},
       {"before", report.before ? json_of_kernel(*report.before) : Json()},
       {"rises", Json::list(report.rises,
                            [](const replay::Rise& rise) {
                              return json_of_place(rise.place).add({{"before", rise.before}, {"after", rise.after}});
                            })},
       {"notes", Json::list(report.notes)}});
}

std::vector<Report> recompiled(Session& session, const Subject& subject) {
  const Options& options = session.options();
  const std::string base = session.commit(options.base);
  const core::Pattern pattern(options.first);
  const replay::Variation variation =
      variation_of(core::join(options.with, " "), subject.unit, subject.kernels[0].arch);
  replay::Scratch scratch(session.project().root);
  replay::Compiler compiler(subject.unit, scratch);
  std::vector<Report> reports;
  core::Kernels newer;
  for (Explanation& entry : replay::explain(compiler, subject.version, variation, [&](const core::Kernel& kernel) {
         return pattern.matches(kernel.symbol);
       })) {
    newer.push_back(entry.kernel);
    reports.push_back({std::move(entry), {}, {}, {}});
  }
  if (reports.empty())
    throw std::runtime_error(fmt::format("'{}' is no longer in {}", options.first, subject.unit.measurement.source));
  if (base.empty()) return reports;
  const std::vector<Explanation> earlier =
      replay::explain(compiler, {base}, variation, [](const core::Kernel&) { return true; });
  core::Kernels older;
  for (const Explanation& entry : earlier) older.push_back(entry.kernel);
  for (const core::KernelPair& pair : core::pair_kernels(older, newer, {session.budget().config.pairs})) {
    reports[pair.after].before = older[pair.before];
    reports[pair.after].rises = replay::rises_between(earlier[pair.before], reports[pair.after].now, scratch);
  }
  for (Report& report : reports) {
    if (!report.before)
      report.now.analysis.notes.push_back(
          fmt::format("It is not in {} at {}.", subject.unit.measurement.source, options.base));
  }
  return reports;
}

}  // namespace

Exit run_explain(Session& session) {
  const Options& options = session.options();
  std::vector<Report> reports;
  if (const auto subject = subject_of(session)) {
    reports = recompiled(session, *subject);
    const auto on_other = [&](const core::Kernel& kernel) { return kernel.arch != subject->kernels[0].arch; };
    if (const auto other = std::ranges::find_if(subject->kernels, on_other); other != subject->kernels.end())
      note("it is also built for " + other->arch + "; choose with --arch");
  } else {
    for (const core::Kernel& kernel :
         session.ask<core::Snapshot>("show", session.question({}, options.first)).kernels) {
      reports.push_back(
          {{kernel, {{}, {}, {}, {"Source lines need a recompile; build it once on this machine."}}, {}}, {}, {}, {}});
    }
    if (reports.empty()) session.fail_unmatched(options.first);
  }
  std::ranges::stable_sort(reports, std::greater(), [](const Report& report) {
    return std::pair(value_of(report.now.kernel, core::Metric::spill_bytes), report.now.kernel.registers);
  });
  for (Report& report : reports) report.notes = notes_on(report.now, session.block_size(report.now.kernel));
  if (options.format == Format::json) {
    print_json({{"reports", Json::list(reports, [&](const Report& report) {
                   return json_of_report(report, session.block_size(report.now.kernel));
                 })}});
    return fine;
  }
  constexpr std::size_t most_reports = 3;
  for (std::size_t at = 0; at < std::min(reports.size(), most_reports); ++at) {
    if (at > 0) say("");
    print_report(reports[at], options.base);
  }
  if (reports.size() > most_reports)
    note(fmt::format("{} more kernels match; narrow the pattern", reports.size() - most_reports));
  return fine;
}

}  // namespace regblame::cli
