#include "output/commands/explanation.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/names/name.hpp"
#include "output/text/diagnostics.hpp"
#include "output/text/hunks.hpp"
#include "output/text/reading.hpp"
#include "output/text/records.hpp"
#include "output/text/wording.hpp"

namespace regblame::output {
namespace {

constexpr std::size_t most_lines = 8;

std::string location_text(const SourceLine& location) {
  return fmt::format("{}:{}", location.file, location.line);
}

std::string source_text(const Explanation& entry, const SourceLine& location) {
  const auto text = entry.texts.find(location.file);
  const auto lines = text == entry.texts.end() ? std::vector<std::string_view>{} : lines_of(text->second);
  const std::string_view line = location.line >= 1 && location.line <= std::ssize(lines)
                                    ? lines[static_cast<std::size_t>(location.line - 1)]
                                    : "";
  return replace_all(line.substr(0, line.find_last_not_of("\r\n") + 1), "\t", "  ");
}

void print_peak(const Explanation& entry) {
  const auto& pressure = entry.analysis.pressure;
  const LineCount& peak = pressure.front();
  say(fmt::format("Live registers peak at {}, at {}{}", peak.count, location_text(peak.location),
                  peak.called_from ? ", inlined from " + location_text(*peak.called_from) : ""),
      Tone::strong);
  if (!entry.texts.contains(peak.location.file)) return;
  Table table{{{"live", Content::number}, {"line", Content::number}, {"", Content::prose}}};
  const std::int64_t last = std::min(peak.location.line + 5, std::ssize(lines_of(entry.texts.at(peak.location.file))));
  for (SourceLine location{peak.location.file, std::max<std::int64_t>(peak.location.line - 5, 1)};
       location.line <= last; ++location.line) {
    const auto line = std::ranges::find(pressure, location, &LineCount::location);
    table.rows.push_back({{line == pressure.end() ? "" : std::to_string(line->count),
                           location == peak.location ? Tone::worse : Tone::plain},
                          {std::to_string(location.line), Tone::faint},
                          source_text(entry, location)});
  }
  print_table(table, Format::text);
}

void print_spills(const Explanation& entry) {
  const auto& spills = entry.analysis.spills;
  say("Spilled bytes by line", Tone::strong);
  Table table{{{"stores", Content::number}, {"loads", Content::number}, {""}, {"line"}, {"", Content::prose}}};
  for (const LineCount& line : std::span(spills).first(std::min(spills.size(), most_lines))) {
    table.rows.push_back(
        {std::to_string(line.store_bytes),
         std::to_string(line.count - line.store_bytes),
         {line.in_loop ? "in a loop" : "", Tone::worse},
         location_text(line.location) + (line.called_from ? " from " + location_text(*line.called_from) : ""),
         std::string(trim(source_text(entry, line.location)))});
  }
  print_table(table, Format::text);
  if (spills.size() > most_lines)
    say(fmt::format("and {} more lines; --json has them all", spills.size() - most_lines), Tone::faint);
}

std::vector<SourceLine> causes_first(const std::set<SourceLine>& locations, const Analysis& analysis) {
  std::vector<SourceLine> ordered(locations.begin(), locations.end());
  std::ranges::stable_partition(ordered,
                                [&](const SourceLine& line) { return analysis.run_time_indexes.contains(line); });
  return ordered;
}

Json json_of_location(const SourceLine& location) {
  return Json::object({{"file", location.file}, {"line", location.line}});
}

Json json_of_line(const LineCount& line) {
  return json_of_location(line.location)
      .add({{"count", line.count},
            {"in_loop", line.in_loop},
            {"called_from", line.called_from ? json_of_location(*line.called_from) : Json()}});
}

}  // namespace

Strings notes_on(const Explanation& entry, const analysis::BlockSize& block) {
  constexpr std::string_view uses[] = {"an array or struct that is indexed at run time, or whose address is taken",
                                       "the frame of a function that is not inlined",
                                       "the slow path of a math function, taken only for huge arguments",
                                       "the arguments of printf or assert"};
  Strings notes = read_out(entry.kernel, block);
  for (const auto& [use, locations] : entry.analysis.other_local_uses) {
    Strings named;
    for (const SourceLine& location : causes_first(locations, entry.analysis)) {
      const bool is_cause = use == LocalUse::array && entry.analysis.run_time_indexes.contains(location);
      if (named.size() <= most_lines)
        named.push_back(named.size() < most_lines ? location_text(location) + (is_cause ? " (indexes it)" : "")
                                                  : "...");
    }
    notes.push_back(fmt::format("Local memory for {}: {}.", uses[static_cast<std::size_t>(use)], join(named, ", ")));
  }
  notes.insert(notes.end(), entry.analysis.notes.begin(), entry.analysis.notes.end());
  return notes;
}

void print_account(const KernelAccount& account, const std::string& base) {
  const Kernel& kernel = account.now.kernel;
  say(fmt::format("{}  {}  {}", brief_name(kernel), kernel.arch, kernel.source), Tone::strong);
  for (const std::string& line : account.notes) say_indented(line);
  if (!account.now.analysis.pressure.empty()) print_peak(account.now);
  if (!account.now.analysis.spills.empty()) print_spills(account.now);
  if (!account.before) return;
  say(fmt::format("Since {}: registers {}{}", base, change_cell(&*account.before, &kernel, metric::registers).text,
                  account.rises.empty() ? "; no line holds more" : ""),
      Tone::strong);
  print_why(account.why, Format::text);
  Table table{{{"live", Content::number}, {"line"}, {"", Content::prose}}};
  for (const Rise& rise : std::span(account.rises).first(std::min(account.rises.size(), most_lines))) {
    table.rows.push_back(
        {{fmt::format("{} -> {}", rise.before ? std::to_string(*rise.before) : "new", rise.after), Tone::worse},
         location_text(rise.location),
         std::string(trim(source_text(account.now, rise.location)))});
  }
  print_table(table, Format::text);
}

Json json_of_account(const KernelAccount& account, const analysis::BlockSize& block) {
  const Analysis& analysis = account.now.analysis;
  Json uses = Json::array();
  for (const auto& [use, locations] : analysis.other_local_uses) {
    for (const SourceLine& location : causes_first(locations, analysis))
      uses.push(json_of_location(location).add({{"use", name_of(use)}}));
  }
  return Json::object(
      {{"kernel", json_of_kernel(account.now.kernel, block)},
       {"occupancy", json_of_occupancy(account.now.kernel, block)},
       {"pressure", Json::list(analysis.pressure, json_of_line)},
       {"spills", Json::list(analysis.spills,
                             [](const LineCount& line) {
                               return json_of_line(line).add(
                                   {{"store_bytes", line.store_bytes}, {"load_bytes", line.count - line.store_bytes}});
                             })},
       {"local_uses", uses},
       {"before", account.before ? json_of_kernel(*account.before) : Json()},
       {"rises",
        Json::list(account.rises,
                   [](const Rise& rise) {
                     return json_of_location(rise.location).add({{"before", rise.before}, {"after", rise.after}});
                   })},
       {"why", json_of_why(account.why)},
       {"why_otherwise", Json::known(account.why.otherwise)},
       {"notes", Json::list(account.notes)}});
}

}  // namespace regblame::output
