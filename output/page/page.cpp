#include "output/page/page.hpp"

#include <fmt/core.h>
#include <fmt/format.h>

#include <algorithm>

#include "analysis/names/name.hpp"
#include "analysis/tune/aim.hpp"
#include "output/page/forge.hpp"
#include "output/text/diagnostics.hpp"
#include "output/text/hunks.hpp"
#include "output/text/records.hpp"
#include "output/text/wording.hpp"
#include "report_files.hpp"

namespace regblame::output {
namespace {

/// The script finds every vendor's spills under one key.
std::string key_of(const Kernel& kernel, Metric metric) {
  return metric == analysis::vocabulary_of(kernel).spills ? "spills" : spec_of(metric).title;
}

/// What a link names a kernel by. Links that were shared must keep their meaning, so this cannot change.
std::string link_key(const Kernel& kernel, const std::string& first_commit_if_removed = "") {
  const Strings identity{analysis::parse_name(kernel.symbol).signature, kernel.arch, kernel.source, kernel.variant,
                         first_commit_if_removed};
  return to_hex(TextList(identity).digest()).substr(0, 12);
}

/// Every key by which a page may ever have named it.
Strings link_keys(const analysis::Series& series) {
  Strings keys{link_key(series.latest)};
  for (const Kernel& kernel : series.former) keys.push_back(link_key(kernel));
  if (series.removed) keys.push_back(link_key(series.latest, series.points.front().commit.id));
  return keys;
}

std::string heading_of(const analysis::Proven& proven) {
  constexpr const char* verdicts[] = {"one cause", "a joint cause: these changes do it only together",
                                      "separate causes: each adds to it", "no single cause"};
  return fmt::format("For {} {} -> {}, bisect found {}", replace_all(proven.metric, "_", " "), proven.before,
                     proven.after, verdicts[static_cast<std::size_t>(proven.lines.verdict)]);
}

Json json_of_proof(const analysis::Proven& proven, const analysis::LogPoint& point) {
  const auto json_of = [](const analysis::Hunk& hunk) {
    return Json::object({{"file", hunk.file},
                         {"line", hunk.line},
                         {"patch", join(lines_to_show(hunk), "\n")},
                         {"places", hunk.places}});
  };
  // For a commit that was merged, the lines are numbered as in the merge. Those of a dependency are not on this forge.
  const std::string commit = proven.merged_in.empty() ? proven.commit : proven.merged_in;
  std::string text = proven.upstream ? sentence_on(*proven.upstream) : "";
  if (text.empty() && !proven.commit.empty() && proven.commit != point.commit.id) {
    text = fmt::format("Of this, {} {} -> {} came in {}.", replace_all(proven.metric, "_", " "), proven.before,
                       proven.after, short_id(proven.commit));
  }
  const bool has_result = !proven.lines.hunks.empty() || !sentences_on(proven.lines.why).empty();
  return Json::object({{"heading", has_result ? heading_of(proven) : ""},
                       {"text", text},
                       {"commit", proven.upstream ? "" : commit},
                       {"hunks", Json::list(proven.lines.hunks, json_of)},
                       {"why", Json::list(sentences_on(proven.lines.why))}});
}

/// What `blame` would say of the change.
Json json_of_origin(const analysis::Attribution& attribution) {
  const bool is_certain = has_one_author(attribution);
  const std::optional<Commit>& merge = is_certain || !attribution.commit ? attribution.merged_in : attribution.commit;
  std::string heading = is_certain ? "" : attribution_lines(attribution).at(0);
  if (heading.ends_with(':')) heading.pop_back();
  const std::vector<Commit> candidates = is_certain ? std::vector<Commit>{} : attribution.described;
  return Json::object({{"uncertain", heading},
                       {"candidates", Json::list(candidates, [](const Commit& commit) { return commit.id; })},
                       {"merged_in", merge ? merge->id : ""}});
}

Json json_of_step(const analysis::LogPoint& point, const Kernel* before, const analysis::BlockSize& block) {
  Json step = Json::object({{"commit", point.commit.id}, {"key", link_key(point.kernel)}});
  for (const Metric metric : analysis::metrics_of(point.kernel))
    step.add({{key_of(point.kernel, metric), value_of(point.kernel, metric)}});
  if (before == nullptr) return step;
  Strings why = cause_lines(point.attribution.cause);
  why.insert(why.end(), {former_name(*before, point.kernel, point.match), caveat_of(point.kernel)});
  std::erase(why, "");
  return step.add(
      {{"origin", json_of_origin(point.attribution)},
       {"why", Json::list(why)},
       {"consequence", changes_occupancy(*before, point.kernel, block) ? consequence(before, point.kernel, block) : ""},
       {"effect", occupancy_change(*before, point.kernel, block)},
       {"harm", static_cast<int>(analysis::harm_of(*before, point.kernel, block))},
       {"proofs", Json::list(point.attribution.proven,
                             [&](const analysis::Proven& proven) { return json_of_proof(proven, point); })}});
}

std::string launch_in_words(const Kernel& kernel, const analysis::BlockSize& block) {
  const std::string timing = timing_of(nullptr, kernel);
  return consequence(nullptr, kernel, block) + (timing.empty() ? "" : "; " + timing);
}

Json json_of_series(const PageContext& context, const analysis::Series& series, BriefNames& names) {
  const Kernel& kernel = series.latest;
  const KernelName name = analysis::parse_name(kernel.symbol);
  const analysis::BlockSize block = context.block_size(kernel, nullptr);
  const bool is_size_known = block.origin != analysis::BlockOrigin::assumed;
  const auto budget = analysis::limit_for(kernel, context.config, analysis::limits::registers);
  const auto occupancy = analysis::occupancy_of(kernel, block);
  const Vocabulary& words = analysis::vocabulary_of(kernel);

  Json points = Json::array();
  for (std::size_t at = 0; at < series.points.size(); ++at) {
    const Kernel* const before = at > 0 ? &series.points[at - 1].kernel : nullptr;
    analysis::LogPoint point = series.points[at];
    const bool is_arrival = at == 0 && series.added_by;
    if (is_arrival) point.commit = series.added_by->commit.value_or(point.commit);
    Json step = json_of_step(point, before, block);
    if (is_arrival) {
      const analysis::Harm harm = analysis::spills_of(point.kernel) > 0 ? analysis::Harm::spills : analysis::Harm::none;
      step.add({{"origin", json_of_origin(*series.added_by)}, {"harm", static_cast<int>(harm)}});
    }
    points.push(step);
  }
  // With no block size known, the changes are those of warps, which hold at any.
  const analysis::BlockSize of_steps = is_size_known ? block : analysis::BlockSize{128};
  const auto json_of_limit = [&](const OccupancyThreshold& step) {
    Kernel capped = kernel;
    capped[metric::registers] = step.registers;
    const std::string label = is_size_known ? count_of(static_cast<std::size_t>(step.resident), words.resident)
                                            : fmt::format("{:.0f}%", 100 * analysis::occupancy_share(capped, block));
    return Json::array({step.registers, label});
  };
  const auto json_of_metric = [&](Metric metric) {
    return Json::array({key_of(kernel, metric), analysis::unit_of(kernel, metric), analysis::title_of(kernel, metric)});
  };
  return Json::object(
      {{"keys", Json::list(link_keys(series))},
       {"name", name.readable},
       {"short", names.of(kernel)},
       {"symbol", kernel.symbol},
       {"forms", Json::list(Strings{plain_name(name.readable), analysis::without_namespaces(plain_name(name.readable)),
                                    name.base, name.leaf})},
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
       {"limits", Json::list(analysis::occupancy_thresholds(kernel, of_steps), json_of_limit)},
       {"metrics", Json::list(analysis::metrics_of(kernel), json_of_metric)},
       {"points", points}});
}

Json json_of_commits(const analysis::KernelLog& log, const Strings& ancestry) {
  std::map<std::string, const Commit*> commits;
  const auto add_those_of = [&](const analysis::Attribution& attribution) {
    if (attribution.commit) commits.emplace(attribution.commit->id, &*attribution.commit);
    for (const Commit& candidate : attribution.described) commits.emplace(candidate.id, &candidate);
  };
  for (const analysis::Series& series : log.series) {
    if (series.added_by) add_those_of(*series.added_by);
    for (const analysis::LogPoint& point : series.points) {
      commits.emplace(point.commit.id, &point.commit);
      add_those_of(point.attribution);
    }
  }
  Json newest_first = Json::array();
  for (const std::string& id : ancestry) {
    if (const auto commit = commits.extract(id)) newest_first.push(json_of_commit(*commit.mapped()));
  }
  for (const auto& [id, commit] : commits) newest_first.push(json_of_commit(*commit));
  return newest_first;
}

}  // namespace

std::string history_page(const analysis::KernelLog& log, const PageContext& context) {
  BriefNames names(70);
  for (const analysis::Series& series : log.series) names.add(series.latest);
  const Forge forge = forge_of(context.remote);
  const auto json_of = [&](const analysis::Series& series) { return json_of_series(context, series, names); };
  const std::string data =
      Json::object(
          {{"project", context.project},
           {"build", log.build},
           {"tip", context.tip},
           {"from", context.from},
           {"unmeasured", context.unmeasured},
           {"uncommitted", context.has_uncommitted_work},
           {"forge",
            Json::object(
                {{"commit", forge.commit}, {"file", forge.file}, {"line", forge.line}, {"prefix", context.prefix}})},
           {"commits", json_of_commits(log, context.ancestry)},
           {"kernels", Json::list(log.series, json_of)}})
          .dump(-1);

  std::string script;
  for (const std::string_view part : {report_model_js, report_address_js, report_elements_js, report_chart_js,
                                      report_detail_js, report_cards_js, report_table_js, report_main_js})
    script += part;
  // The data goes in last, and with no "<", so that nothing in it can end its element or be taken for a placeholder.
  const std::string page =
      replace_all(replace_all(report_page_html, "/*style*/", report_style_css), "/*script*/", script);
  return replace_all(page, "/*data*/", replace_all(data, "<", "\\u003c"));
}

}  // namespace regblame::output
