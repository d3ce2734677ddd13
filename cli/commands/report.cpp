#include <fmt/core.h>

#include "cli/commands/commands.hpp"
#include "core/names/name.hpp"
#include "output/records.hpp"
#include "output/wording.hpp"
#include "report_files.hpp"

namespace regblame::cli {
namespace {

Json json_of_step(const core::LogPoint& point, const core::Kernel* before, const core::BlockSize& block) {
  core::Strings why = before != nullptr ? cause_lines(point.attribution.cause) : core::Strings{"first measured here"};
  if (before != nullptr) {
    why.push_back(former_name(*before, point.kernel, point.match));
    if (!point.attribution.commit) why.push_back(core::join(attribution_lines(point.attribution), "\n"));
  }
  why.insert(why.end(), {core::consequence(before, point.kernel, block), caveat_of(point.kernel)});
  std::erase(why, "");
  return Json::object({{"commit", point.commit.id},
                       {"registers", point.kernel.registers},
                       {"spills", value_of(point.kernel, core::Metric::spill_bytes)},
                       {"stack", point.kernel.stack_bytes},
                       {"shared", point.kernel.shared_bytes},
                       {"why", Json::list(why)}});
}

Json json_of_series(Session& session, const core::Series& series) {
  const core::Kernel& kernel = series.latest;
  const core::BlockSize block = session.block_size(kernel);
  const auto budget = core::limit_for(kernel, session.budget().config, core::Limit::registers);
  const auto occupancy = core::occupancy_of(kernel, block.threads);
  Json points = Json::array();
  for (std::size_t at = 0; at < series.points.size(); ++at)
    points.push(json_of_step(series.points[at], at > 0 ? &series.points[at - 1].kernel : nullptr, block));
  return Json::object({{"name", name_of(kernel)},
                       {"short", core::shorten(name_of(kernel), 70)},
                       {"arch", kernel.arch},
                       {"source", kernel.source},
                       {"removed", series.removed},
                       {"budget", budget ? Json(budget->value) : Json()},
                       {"threads", block.threads},
                       {"assumed", block.origin == "assumed"},
                       {"blocks", occupancy ? Json(occupancy->blocks_per_sm) : Json()},
                       {"steps", Json::list(core::occupancy_steps(kernel, block.threads),
                                            [](const core::OccupancyStep& step) {
                                              return Json::array({step.registers, step.blocks_per_sm});
                                            })},
                       {"points", points}});
}

}  // namespace

Exit run_report(Session& session) {
  const Options& options = session.options();
  Range range = session.range(options.second);
  if (range.to.empty()) range.to = session.commit("HEAD");
  const auto log = session.ask<core::KernelLog>("log", session.question(range, options.kernel));
  Session::require_history(log.build);
  if (log.series.empty())
    throw std::runtime_error(fmt::format(
        "no kernel of build '{}' is measured at any commit here; commit what you built, or run 'regblame backfill'",
        log.build));
  std::map<std::string, const core::Commit*> commits;
  for (const core::Series& series : log.series) {
    for (const core::LogPoint& point : series.points) commits.emplace(point.commit.id, &point.commit);
  }
  const std::string data =
      Json::object(
          {{"project", session.project().root.filename().string()},
           {"build", log.build},
           {"tip", range.to},
           {"commits", Json::list(commits, [](const auto& entry) { return json_of_commit(*entry.second); })},
           {"kernels",
            Json::list(log.series, [&](const core::Series& series) { return json_of_series(session, series); })}})
          .dump(-1);
  // The data goes in last, and with no "<", so that nothing in it can end its element or be taken for a placeholder.
  const std::string page = core::replace_all(core::replace_all(report_page_html, "/*style*/", report_style_css),
                                             "/*script*/", report_script_js);
  system::replace_file(options.output, core::replace_all(page, "/*data*/", core::replace_all(data, "<", "\\u003c")));
  note(fmt::format("{} written: {}, build '{}'", options.output, core::count_of(log.series.size(), "kernel"),
                   log.build));
  return fine;
}

}  // namespace regblame::cli
