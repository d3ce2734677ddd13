#include "analysis/exchange/annotations.hpp"

#include <algorithm>

#include "analysis/exchange/export_fields.hpp"
#include "model/directories.hpp"

namespace regblame::analysis {
namespace {

using nlohmann::json;

constexpr std::int64_t largest_number = std::int64_t{1} << 52;
constexpr std::int64_t most_threads = 1 << 16;

const json::array_t& list_in(const json& value) {
  return value.get_ref<const json::array_t&>();
}

std::int64_t count_in(const json& value) {
  const std::int64_t count = integer_in(value, largest_number);
  require(count >= 0, "a count is negative");
  return count;
}

json json_of(const std::vector<Hunk>& hunks) {
  json list = json::array();
  for (const Hunk& hunk : hunks) {
    json& row = list.emplace_back(json::array({escaped(hunk.file), hunk.line, escaped(hunk.patch)}));
    if (hunk.places > 1 || !hunk.key_lines.empty())
      row.insert(row.end(), {json(hunk.key_lines), json(escaped(hunk.repeated_edit)), json(hunk.places)});
  }
  return list;
}

std::vector<Hunk> hunks_in(const json& list) {
  std::vector<Hunk> hunks;
  for (const json& row : list_in(list)) {
    hunks.push_back({.file = unescaped(row.at(0)),
                     .line = static_cast<std::size_t>(count_in(row.at(1))),
                     .patch = unescaped(row.at(2))});
    if (row.size() == 3) continue;
    for (const json& offset : list_in(row.at(3)))
      hunks.back().key_lines.push_back(static_cast<std::size_t>(count_in(offset)));
    hunks.back().repeated_edit = unescaped(row.at(4));
    hunks.back().places = static_cast<std::size_t>(count_in(row.at(5)));
  }
  return hunks;
}

json json_of(const Why& why) {
  json reasons = json::array();
  for (const Reason& reason : why.reasons)
    reasons.push_back(json::array({escaped(reason.kind), reason.before, reason.after, escaped(reason.text)}));
  return {{"reasons", reasons}, {"otherwise", escaped(why.otherwise)}};
}

Why why_in(const json& value) {
  Why why{.otherwise = unescaped(value.at("otherwise"))};
  for (const json& row : list_in(value.at("reasons")))
    why.reasons.push_back({.kind = unescaped(row.at(0)),
                           .before = count_in(row.at(1)),
                           .after = count_in(row.at(2)),
                           .text = unescaped(row.at(3))});
  return why;
}

HunkResult lines_in(const json& line) {
  const auto* const verdict = std::ranges::find(verdict_names, line.at("verdict").get<std::string>());
  require(verdict != std::end(verdict_names), "a verdict is unknown");
  return {.verdict = static_cast<HunkVerdict>(verdict - std::begin(verdict_names)),
          .hunks = hunks_in(line.at("hunks")),
          .needed = hunks_in(line.at("needed")),
          .why = line.contains("why") ? why_in(line["why"]) : Why{}};
}

Upstream upstream_in(const json& value) {
  Upstream upstream{
      .path = unescaped(value.at("path")), .from = commit_in(value.at("from")), .to = commit_in(value.at("to"))};
  if (!value.contains("commit")) return upstream;
  upstream.commit = Commit{.id = commit_in(value["commit"]),
                           .author = unescaped(value.at("author")),
                           .date = unescaped(value.at("date")),
                           .subject = unescaped(value.at("subject"))};
  return upstream;
}

Proven proven_in(const json& line) {
  Proven proven{.change_key = digest_in(line.at("step")),
                .flags_and_toolchain = digest_in(line.at("settings")),
                .commit = commit_in(line.at("commit")),
                .merged_in = commit_in(line.at("merged_in")),
                .source = unescaped(line.at("source")),
                .arch = unescaped(line.at("arch")),
                .signatures = unescaped_list(line.at("signatures")),
                .metric = unescaped(line.at("metric")),
                .before = integer_in(line.at("before"), largest_number),
                .after = integer_in(line.at("after"), largest_number),
                .all_metrics = unescaped(line.at("all_metrics")),
                .lines = lines_in(line),
                .upstream = std::nullopt};
  require(!proven.commit.empty() || proven.merged_in.empty(), "a merge brought in no commit");
  if (line.contains("upstream")) proven.upstream = upstream_in(line["upstream"]);
  return proven;
}

json json_of(const std::vector<Digest>& digests) {
  json list = json::array();
  for (const Digest& digest : digests) list.push_back(to_hex(digest));
  return list;
}

std::vector<Digest> digests_in(const json& list) {
  std::vector<Digest> digests;
  std::ranges::transform(list_in(list), std::back_inserter(digests), digest_in);
  return digests;
}

Run run_in(const json& line) {
  Run run{.time = integer_in(line.at("time"), std::int64_t{4} << 60),
          .id = digest_in(line.at("id")),
          .gpu = unescaped(line.at("gpu")),
          .arch = unescaped(line.at("arch")),
          .kernels = {},
          .tied_to = digests_in(line.at("tied_to")),
          .made_with = digests_in(line.at("made_with"))};
  std::int64_t sum = 0;
  for (const json& row : list_in(line.at("kernels"))) {
    RunKernel& kernel = run.kernels.emplace_back(RunKernel{
        .symbol = unescaped(row.at(0)), .registers = count_in(row.at(1)), .shared_bytes = count_in(row.at(2))});
    for (const json& shape : list_in(row.at(3))) {
      const Launch& launch = kernel.launches.emplace_back(Launch{.threads = count_in(shape.at(0)),
                                                                 .dynamic_shared_bytes = count_in(shape.at(1)),
                                                                 .count = count_in(shape.at(2)),
                                                                 .nanoseconds = count_in(shape.at(3)),
                                                                 .deviation = count_in(shape.at(4))});
      require(launch.threads > 0 && launch.threads <= most_threads && launch.count > 0,
              "a launch has no threads, or too many");
      sum += launch.nanoseconds + launch.count;
      require(sum <= 64 * largest_number, "a run is too long");
    }
  }
  return run;
}

CleanBuild build_in(const json& line) {
  CleanBuild build{.key = digest_in(line.at("key")),
                   .environment = digest_in(line.at("environment")),
                   .measurements = digests_in(line.at("measurements"))};
  for (const json& row : list_in(line.at("launches"))) {
    KeptLaunches& kept =
        build.launches.emplace_back(KeptLaunches{.measurement = digest_in(row.at(0)), .symbol = unescaped(row.at(1))});
    for (const json& site : list_in(row.at(2))) {
      LaunchShape& shape = kept.sites.emplace_back(LaunchShape{count_in(site.at(0)), std::nullopt});
      require(shape.threads > 0 && shape.threads <= most_threads, "a launch has no threads, or too many");
      if (!site.at(1).is_null()) shape.dynamic_shared_bytes = count_in(site[1]);
    }
  }
  return build;
}

}  // namespace

std::string annotation_of(const CleanBuild& build) {
  json launches = json::array();
  for (const KeptLaunches& kept : build.launches) {
    json sites = json::array();
    for (const LaunchShape& site : kept.sites)
      sites.push_back(
          json::array({site.threads, site.dynamic_shared_bytes ? json(*site.dynamic_shared_bytes) : json()}));
    launches.push_back(json::array({to_hex(kept.measurement), escaped(kept.symbol), sites}));
  }
  const json line{{"annotation", "build"},
                  {"key", to_hex(build.key)},
                  {"environment", to_hex(build.environment)},
                  {"measurements", json_of(build.measurements)},
                  {"launches", launches}};
  return line.dump();
}

std::string annotation_of(const Run& run) {
  json kernels = json::array();
  for (const RunKernel& kernel : run.kernels) {
    json shapes = json::array();
    for (const Launch& launch : kernel.launches)
      shapes.push_back(json::array(
          {launch.threads, launch.dynamic_shared_bytes, launch.count, launch.nanoseconds, launch.deviation}));
    kernels.push_back(json::array({escaped(kernel.symbol), kernel.registers, kernel.shared_bytes, shapes}));
  }
  const json line{{"annotation", "run"},
                  {"time", run.time},
                  {"id", to_hex(run.id)},
                  {"gpu", escaped(run.gpu)},
                  {"arch", escaped(run.arch)},
                  {"tied_to", json_of(run.tied_to)},
                  {"made_with", json_of(run.made_with)},
                  {"kernels", kernels}};
  return line.dump();
}

std::string annotation_of(const Proven& proven) {
  json line{{"annotation", "proven"},
            {"step", to_hex(proven.change_key)},
            {"settings", to_hex(proven.flags_and_toolchain)},
            {"commit", proven.commit},
            {"merged_in", proven.merged_in},
            {"source", escaped(portable_path(proven.source))},
            {"arch", escaped(proven.arch)},
            {"signatures", escaped_list(proven.signatures)},
            {"metric", proven.metric},
            {"before", proven.before},
            {"after", proven.after},
            {"all_metrics", proven.all_metrics},
            {"verdict", name_of(proven.lines.verdict)},
            {"hunks", json_of(proven.lines.hunks)},
            {"needed", json_of(proven.lines.needed)}};
  if (proven.lines.why.is_known()) line["why"] = json_of(proven.lines.why);
  if (!proven.upstream) return line.dump();
  json& upstream = line["upstream"];
  upstream = {{"path", escaped(proven.upstream->path)}, {"from", proven.upstream->from}, {"to", proven.upstream->to}};
  if (const std::optional<Commit>& commit = proven.upstream->commit) {
    upstream.update({{"commit", commit->id},
                     {"author", escaped(commit->author)},
                     {"date", escaped(commit->date)},
                     {"subject", escaped(commit->subject)}});
  }
  return line.dump();
}

void add_annotation(Annotations& annotations, const std::string& line) {
  const json parsed = json::parse(line);
  if (parsed.at("annotation") == "proven") annotations.proven.push_back(proven_in(parsed));
  if (parsed["annotation"] == "build") annotations.builds.push_back(build_in(parsed));
  if (parsed["annotation"] != "run") return;
  Run run = run_in(parsed);
  const auto same = std::ranges::find(annotations.runs, run.id, &Run::id);
  if (same == annotations.runs.end()) {
    annotations.runs.push_back(std::move(run));
  } else if (same->made_with.empty()) {
    *same = std::move(run);
  }
}

bool is_shareable(const std::string& annotation) {
  const json parsed = json::parse(annotation);
  return parsed.at("annotation") != "proven" || !parsed.at("commit").get_ref<const std::string&>().empty();
}

}  // namespace regblame::analysis
