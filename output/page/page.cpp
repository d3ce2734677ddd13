#include "output/page/page.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/names/name.hpp"
#include "output/diagnostics.hpp"
#include "output/hunks.hpp"
#include "output/records.hpp"
#include "output/wording.hpp"
#include "report_files.hpp"

namespace regblame::output {
namespace {

/// The script finds every vendor's spills under one key.
std::string key_of(const core::Kernel& kernel, core::Metric metric) {
  return metric == core::vocabulary_of(kernel).spills ? "spills" : spec_of(metric).title;
}

Json json_of_step(const core::LogPoint& point, const core::Kernel* before, const core::BlockSize& block) {
  core::Strings why = before != nullptr ? cause_lines(point.attribution.cause) : core::Strings{"first measured here"};
  if (before != nullptr) {
    why.push_back(former_name(*before, point.kernel, point.match));
    if (!point.attribution.commit) why.push_back(core::join(attribution_lines(point.attribution), "\n"));
  }
  for (const core::Proven& proven : point.attribution.proven) {
    if (proven.upstream) why.push_back(sentence_on(*proven.upstream));
    why.push_back(sentence_on(proven));
    for (const core::Hunk& hunk : proven.lines.hunks) why.emplace_back(core::trim(hunk.patch));
  }
  why.insert(why.end(), {consequence(before, point.kernel, block), caveat_of(point.kernel)});
  std::erase(why, "");
  Json step = Json::object({{"commit", point.commit.id}, {"why", Json::list(why)}});
  for (const core::Metric metric : core::metrics_of(point.kernel))
    step.add({{key_of(point.kernel, metric), value_of(point.kernel, metric)}});
  return step;
}

Json json_of_series(const PageContext& context, const core::Series& series, BriefNames& names) {
  const core::Kernel& kernel = series.latest;
  const core::BlockSize block = context.block_size(kernel, nullptr);
  const auto budget = core::limit_for(kernel, context.config, core::limits::registers);
  const auto occupancy = core::occupancy_of(kernel, block);
  Json points = Json::array();
  for (std::size_t at = 0; at < series.points.size(); ++at)
    points.push(json_of_step(series.points[at], at > 0 ? &series.points[at - 1].kernel : nullptr, block));
  return Json::object(
      {{"name", name_of(kernel)},
       {"short", names.of(kernel)},
       {"arch", kernel.arch},
       {"source", kernel.source},
       {"removed", series.removed},
       {"budget", budget ? Json(budget->value) : Json()},
       {"threads", block.threads},
       {"assumed", block.origin == core::BlockOrigin::assumed},
       {"blocks", occupancy ? Json(occupancy->resident) : Json()},
       {"steps", Json::list(core::occupancy_steps(kernel, block),
                            [](const core::OccupancyStep& step) {
                              return Json::array({step.registers, step.resident});
                            })},
       {"metrics", Json::list(core::metrics_of(kernel),
                              [&](core::Metric metric) {
                                return Json::array({key_of(kernel, metric), core::unit_of(kernel, metric)});
                              })},
       {"resident", occupancy_title(kernel)},
       {"points", points}});
}

}  // namespace

std::string history_page(const core::KernelLog& log, const PageContext& context) {
  std::map<std::string, const core::Commit*> commits;
  for (const core::Series& series : log.series) {
    for (const core::LogPoint& point : series.points) commits.emplace(point.commit.id, &point.commit);
  }
  BriefNames names(70);
  for (const core::Series& series : log.series) names.add(series.latest);
  const std::string data =
      Json::object(
          {{"project", context.project},
           {"build", log.build},
           {"tip", context.tip},

           {"commits", Json::list(commits, [](const auto& entry) { return json_of_commit(*entry.second); })},
           {"kernels", Json::list(log.series,
                                  [&](const core::Series& series) { return json_of_series(context, series, names); })}})
          .dump(-1);
  // The data goes in last, and with no "<", so that nothing in it can end its element or be taken for a placeholder.
  const std::string page = core::replace_all(core::replace_all(report_page_html, "/*style*/", report_style_css),
                                             "/*script*/", report_script_js);
  return core::replace_all(page, "/*data*/", core::replace_all(data, "<", "\\u003c"));
}

}  // namespace regblame::output
