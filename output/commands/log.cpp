#include "output/commands/log.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/names/name.hpp"
#include "output/text/diagnostics.hpp"
#include "output/text/hunks.hpp"
#include "output/text/records.hpp"
#include "output/text/wording.hpp"

namespace regblame::output {
namespace {

std::string sparkline(const std::vector<analysis::LogPoint>& points) {
  constexpr std::string_view bars[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  constexpr std::size_t longest = 40;
  std::vector<std::int64_t> values;
  for (std::size_t at = points.size() - std::min(points.size(), longest); at < points.size(); ++at) {
    if (const MetricValue& registers = points[at].kernel[metric::registers]) values.push_back(*registers);
  }
  if (values.size() < 2) return {};
  const auto [least, most] = std::ranges::minmax(values);
  std::string line = "  ";
  for (const std::int64_t value : values) line += bars[(value - least) * 7 / std::max<std::int64_t>(most - least, 1)];
  return fmt::format("{} {}..{} {}", line, least, most, analysis::unit_of(points.back().kernel, metric::registers));
}

/// What the commit beside a point does not say.
std::string qualification(const analysis::LogPoint& point, const Kernel* before) {
  Strings parts{caveat_of(point.kernel)};
  const analysis::Attribution& attribution = point.attribution;
  if (before != nullptr) parts.push_back(former_name(*before, point.kernel, point.match));
  if (attribution.merged_in) parts.push_back("merged in " + short_id(attribution.merged_in->id));
  if (before != nullptr && !attribution.commit) {
    std::string heading = attribution_lines(attribution).at(0);
    if (heading.ends_with(':')) heading.pop_back();
    parts.push_back(std::move(heading));
  }
  if (attribution.cause.kind && attribution.cause.kind != analysis::CauseKind::source)
    parts.push_back(join(cause_lines(attribution.cause), "; "));
  for (const analysis::Proven& proven : attribution.proven) {
    parts.push_back(places_of(proven.lines.hunks));
    if (!proven.lines.why.reasons.empty()) parts.push_back(proven.lines.why.reasons.front().text);
  }
  std::erase(parts, "");
  return parts.empty() ? "" : " [" + join(parts, "; ") + "]";
}

void print_series(const analysis::Series& series, const std::string& name, std::size_t first, Format format) {
  print_remark(fmt::format("{}  {}  {}{}{}", name, series.latest.arch, series.latest.source,
                           series.removed ? " (removed since)" : "", sparkline(series.points)),
               format, Tone::strong);
  Table table{{{"commit"}, {"date"}}};
  add_metric_columns(table.columns, series.latest);
  table.columns.push_back({"subject", Content::answer});
  for (std::size_t at = series.points.size(); at-- > first;) {
    const analysis::LogPoint& point = series.points[at];
    const Kernel* before = at > 0 ? &series.points[at - 1].kernel : nullptr;
    // A change that is not certain stands beside no commit's id or subject.
    const bool is_certain = before == nullptr || point.attribution.commit;
    std::vector<Cell> row{{is_certain ? short_id(point.commit.id) : "?", Tone::caution}, point.commit.date};
    for (const Metric metric : analysis::metrics_of(series.latest))
      row.push_back(change_cell(before, &point.kernel, metric));
    row.emplace_back(std::string(trim((is_certain ? point.commit.subject : "") + qualification(point, before))));
    table.rows.push_back(std::move(row));
  }
  if (table.rows.empty()) print_remark("no change in this range", format);
  print_table(table, format);
}

Json json_of_point(const analysis::LogPoint& point) {
  const analysis::Attribution& attribution = point.attribution;
  return json_of_commit(point.commit)
      .add({{"kernel", json_of_kernel(point.kernel)},
            {"match", point.match ? Json(name_of(*point.match)) : Json()},
            {"cause", attribution.cause.kind ? Json(name_of(*attribution.cause.kind)) : Json()},
            {"candidates", Json::list(attribution.candidates.items())},
            {"proven", Json::list(attribution.proven, json_of_proven)},
            {"certain", attribution.commit.has_value()},
            {"local_setting", attribution.local_setting},
            {"merged_in", attribution.merged_in ? Json(attribution.merged_in->id) : Json()}});
}

}  // namespace

void print_log(const analysis::KernelLog& log, Format format) {
  // As in git, A..B leaves A out; its metrics are only what the first change is measured from.
  const auto first_of = [&](const analysis::Series& series) -> std::size_t {
    return series.points.at(0).commit.id == log.boundary ? 1 : 0;
  };

  if (format == Format::json) {
    print_json({{"build", log.build}, {"series", long_list()}}, log.series.size(), [&](std::size_t at) {
      const analysis::Series& series = log.series[at];
      return Json::object({{"name", name_of(series.latest)},
                           {"arch", Json::known(series.latest.arch)},
                           {"source", Json::known(series.latest.source)},
                           {"removed", series.removed},
                           {"points", Json::list(std::span(series.points).subspan(first_of(series)), json_of_point)}});
    });
  } else if (format == Format::csv) {
    Table table{{{"commit"}, {"date"}, {"author"}, {"subject"}}};
    add_kernel_columns(table.columns);
    table.columns.push_back({"certain"});
    std::vector<const Kernel*> listed;
    for (const analysis::Series& series : log.series) {
      for (const analysis::LogPoint& point : std::span(series.points).subspan(first_of(series))) {
        add_kernel_cells(table.rows.emplace_back(std::vector<Cell>{point.commit.id, point.commit.date,
                                                                   point.commit.author, point.commit.subject}),
                         listed.emplace_back(&point.kernel));
        table.rows.back().emplace_back(point.attribution.commit ? "true" : "false");
      }
    }
    add_vendor_columns(table, listed);
    print_table(table, format);
  } else {
    BriefNames names;
    for (const analysis::Series& series : log.series) names.add(series.latest);
    for (const analysis::Series& series : log.series) {
      print_series(series, names.of(series.latest), first_of(series), format);
      say("");
    }
    print_remark(fmt::format("build '{}'", log.build), format, Tone::faint);
  }
}

}  // namespace regblame::output
