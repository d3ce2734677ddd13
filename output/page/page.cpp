#include "output/page/page.hpp"

#include <fmt/core.h>
#include <fmt/format.h>

#include <algorithm>

#include "core/names/name.hpp"
#include "output/diagnostics.hpp"
#include "output/hunks.hpp"
#include "output/page/forge.hpp"
#include "output/records.hpp"
#include "output/wording.hpp"
#include "report_files.hpp"

namespace regblame::output {
namespace {

/// The script finds every vendor's spills under one key.
std::string key_of(const core::Kernel& kernel, core::Metric metric) {
  return metric == core::vocabulary_of(kernel).spills ? "spills" : spec_of(metric).title;
}

Json json_of_proof(const core::Proven& proven, const core::LogPoint& point) {
  const auto json_of = [](const core::Hunk& hunk) {
    return Json::object({{"file", hunk.file}, {"line", hunk.line}, {"patch", hunk.patch}});
  };
  // For a commit that was merged, the lines are numbered as in the merge. Those of a dependency are not on this forge.
  const std::string commit = proven.merged_in.empty() ? proven.commit : proven.merged_in;
  std::string text = proven.upstream ? sentence_on(*proven.upstream) : "";
  if (text.empty() && !proven.commit.empty() && proven.commit != point.commit.id) {
    text = fmt::format("Of this, {} {} -> {} came in {}.", core::replace_all(proven.metric, "_", " "), proven.before,
                       proven.after, short_id(proven.commit));
  }
  return Json::object(
      {{"text", text}, {"commit", proven.upstream ? "" : commit}, {"hunks", Json::list(proven.lines.hunks, json_of)}});
}

/// What `blame` would say of the step.
Json json_of_origin(const core::Attribution& attribution) {
  const bool is_certain = has_one_author(attribution);
  const std::optional<core::Commit>& merge =
      is_certain || !attribution.commit ? attribution.merged_in : attribution.commit;
  std::string heading = is_certain ? "" : attribution_lines(attribution).at(0);
  if (heading.ends_with(':')) heading.pop_back();
  const std::vector<core::Commit> candidates = is_certain ? std::vector<core::Commit>{} : attribution.described;
  return Json::object({{"uncertain", heading},
                       {"candidates", Json::list(candidates, [](const core::Commit& commit) { return commit.id; })},
                       {"merged_in", merge ? merge->id : ""}});
}

Json json_of_step(const core::LogPoint& point, const core::Kernel* before, const core::BlockSize& block) {
  Json step = Json::object({{"commit", point.commit.id}});
  for (const core::Metric metric : core::metrics_of(point.kernel))
    step.add({{key_of(point.kernel, metric), value_of(point.kernel, metric)}});
  if (before == nullptr) return step;
  core::Strings why = cause_lines(point.attribution.cause);
  why.insert(why.end(), {former_name(*before, point.kernel, point.match), caveat_of(point.kernel)});
  std::erase(why, "");
  return step.add(
      {{"origin", json_of_origin(point.attribution)},
       {"why", Json::list(why)},
       {"consequence", changes_occupancy(*before, point.kernel, block) ? consequence(before, point.kernel, block) : ""},
       {"harm", static_cast<int>(core::harm_of(*before, point.kernel, block))},
       {"proofs", Json::list(point.attribution.proven,
                             [&](const core::Proven& proven) { return json_of_proof(proven, point); })}});
}

std::string launch_in_words(const core::Kernel& kernel, const core::BlockSize& block) {
  const std::string timing = timing_of(nullptr, kernel);
  return consequence(nullptr, kernel, block) + (timing.empty() ? "" : "; " + timing);
}

Json json_of_series(const PageContext& context, const core::Series& series, BriefNames& names) {
  const core::Kernel& kernel = series.latest;
  const core::KernelName name = core::parse_name(kernel.symbol);
  const core::BlockSize block = context.block_size(kernel, nullptr);
  const bool is_size_known = block.origin != core::BlockOrigin::assumed;
  const auto budget = core::limit_for(kernel, context.config, core::limits::registers);
  const auto occupancy = core::occupancy_of(kernel, block);
  const core::Vocabulary& words = core::vocabulary_of(kernel);

  Json points = Json::array();
  for (std::size_t at = 0; at < series.points.size(); ++at) {
    const core::Kernel* const before = at > 0 ? &series.points[at - 1].kernel : nullptr;
    core::LogPoint point = series.points[at];
    const bool is_arrival = at == 0 && series.added_by;
    if (is_arrival) point.commit = series.added_by->commit.value_or(point.commit);
    Json step = json_of_step(point, before, block);
    if (is_arrival) {
      const core::Harm harm = core::spills_of(point.kernel) > 0 ? core::Harm::spills : core::Harm::none;
      step.add({{"origin", json_of_origin(*series.added_by)}, {"harm", static_cast<int>(harm)}});
    }
    points.push(step);
  }
  // With no block size known, the steps are those of warps, which hold at any.
  const core::BlockSize of_steps = is_size_known ? block : core::BlockSize{128};
  const auto json_of_limit = [&](const core::OccupancyStep& step) {
    core::Kernel capped = kernel;
    capped[core::figure::registers] = step.registers;
    const std::int64_t count = is_size_known ? step.resident : core::warps_by_registers(capped).value_or(0);
    return Json::array(
        {step.registers, core::count_of(static_cast<std::size_t>(count), is_size_known ? words.resident : words.warp)});
  };
  const auto json_of_metric = [&](core::Metric metric) {
    return Json::array({key_of(kernel, metric), core::unit_of(kernel, metric), core::title_of(kernel, metric)});
  };
  const core::Strings identity{name.signature, kernel.arch, kernel.source, kernel.variant,
                               series.removed ? series.points.front().commit.id : ""};
  return Json::object(
      {{"key", core::to_hex(core::TextList(identity).digest()).substr(0, 12)},
       {"name", name.readable},
       {"short", names.of(kernel)},
       {"symbol", kernel.symbol},
       {"forms",
        Json::list(core::Strings{core::plain_name(name.readable),
                                 core::without_namespaces(core::plain_name(name.readable)), name.base, name.leaf})},
       {"parameters", name.parameters},
       {"arch", kernel.arch},
       {"source", kernel.source},
       {"variant", kernel.variant},
       {"file", kernel.in_source.file},
       {"holds_source", context.files.contains(kernel.source)},
       {"holds_file", context.files.contains(kernel.in_source.file)},
       {"line", kernel.in_source.line},
       {"removed", series.removed},
       {"budget", budget ? Json(budget->value) : Json()},
       {"threads", is_size_known ? Json(block.threads) : Json()},
       {"occupancy", occupancy && is_size_known ? Json(occupancy->launches ? occupancy->share : 0) : Json()},
       {"time", share_of_time(kernel)},
       {"launch", launch_in_words(kernel, block)},
       {"limits", Json::list(core::occupancy_steps(kernel, of_steps), json_of_limit)},
       {"metrics", Json::list(core::metrics_of(kernel), json_of_metric)},
       {"points", points}});
}

Json json_of_commits(const core::KernelLog& log) {
  std::map<std::string, const core::Commit*> commits;
  const auto add_those_of = [&](const core::Attribution& attribution) {
    if (attribution.commit) commits.emplace(attribution.commit->id, &*attribution.commit);
    for (const core::Commit& candidate : attribution.described) commits.emplace(candidate.id, &candidate);
  };
  for (const core::Series& series : log.series) {
    if (series.added_by) add_those_of(*series.added_by);
    for (const core::LogPoint& point : series.points) {
      commits.emplace(point.commit.id, &point.commit);
      add_those_of(point.attribution);
    }
  }
  return Json::list(commits, [](const auto& entry) { return json_of_commit(*entry.second); });
}

}  // namespace

std::string history_page(const core::KernelLog& log, const PageContext& context) {
  BriefNames names(70);
  for (const core::Series& series : log.series) names.add(series.latest);
  const Forge forge = forge_of(context.remote);
  const auto json_of = [&](const core::Series& series) { return json_of_series(context, series, names); };
  const std::string data =
      Json::object(
          {{"project", context.project},
           {"build", log.build},
           {"tip", context.tip},
           {"from", context.from},
           {"unmeasured", context.unmeasured},
           {"forge",
            Json::object(
                {{"commit", forge.commit}, {"file", forge.file}, {"line", forge.line}, {"prefix", context.prefix}})},
           {"commits", json_of_commits(log)},
           {"kernels", Json::list(log.series, json_of)}})
          .dump(-1);

  std::string script;
  for (const std::string_view part :
       {report_model_js, report_elements_js, report_chart_js, report_detail_js, report_lists_js, report_main_js})
    script += part;
  // The data goes in last, and with no "<", so that nothing in it can end its element or be taken for a placeholder.
  const std::string page =
      core::replace_all(core::replace_all(report_page_html, "/*style*/", report_style_css), "/*script*/", script);
  return core::replace_all(page, "/*data*/", core::replace_all(data, "<", "\\u003c"));
}

}  // namespace regblame::output
