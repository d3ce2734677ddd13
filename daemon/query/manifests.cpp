// The measurements that go into manifests, and their comparison.

#include "daemon/query/answers.hpp"

#include <algorithm>

#include "daemon/compile/device_link.hpp"
#include "daemon/query/launches.hpp"

namespace regblame::daemon {
namespace {

LinkPart planned_part(const analysis::PlannedCompile& compile, Workspace& workspace) {
  LinkPart part;
  Measurement& m = part.record.measurement;
  m.source = workspace.name_of(compile.source, compile.directories);
  m.flags = TextList(portable_flags(compile.flags, compile.directories));
  m.toolchain = compile.toolchain;
  Inputs inputs = workspace.inputs(compile.files, compile.directories, 0);
  part.input_digests = inputs.digests;
  set_inputs(m, std::move(inputs));
  return part;
}

struct PlannedUnit {
  Measurement compiled;
  std::optional<Measurement> linked{};
};

std::vector<PlannedUnit> planned_units(const analysis::PlannedGroup& group, Workspace& workspace) {
  std::vector<LinkPart> parts;
  std::vector<PlannedUnit> units;
  for (const analysis::PlannedCompile& compile : group.compiles)
    units.push_back({parts.emplace_back(planned_part(compile, workspace)).record.measurement});
  if (!group.link_flags) return units;
  const TextList flags(portable_flags(*group.link_flags, group.compiles.at(0).directories));
  std::vector<Measurement> linked = planned_link(std::move(parts), flags);
  for (std::size_t at = 0; at < units.size(); ++at) units[at].linked = std::move(linked[at]);
  return units;
}

/// A replay borrowed generated files, and "native" is another architecture on another machine.
bool is_valid_under_its_key(const Measurement& m) {
  const auto is_native = [](const std::string& flag) {
    return flag.ends_with("arch=native") && !contains(flag, "-march");
  };
  if (m.imported && std::ranges::any_of(m.flags.items(), is_native)) return false;
  const bool has_metrics = m.problem.empty() || m.made == Made::ptx;
  return has_metrics && m.content != unmatchable && m.origin != Origin::replayed && !m.commit_only;
}

/// Null if there is none, or if they disagree: then something that is not in the key has shaped them.
const Measurement* one_of(const analysis::Measurements& under_one_key) {
  const auto differs = [&](const Measurement* m) { return m->kernel_set != under_one_key.front()->kernel_set; };
  if (under_one_key.empty() || std::ranges::any_of(under_one_key, differs)) return nullptr;
  return std::ranges::max(under_one_key, {}, [](const Measurement* m) { return std::pair(!m->imported, m->time); });
}

bool has_outside_header_changed(const Measurement& m, Workspace& workspace) {
  return std::ranges::any_of(m.generated.items(), [&](const std::string& entry) {
    const std::string path(generated_path(entry));
    const auto content = path.starts_with('/') ? workspace.content(path) : std::nullopt;
    return content && generated_entry(*content, path) != entry;
  });
}

std::optional<analysis::CleanBuildRecords> records_of(History& history, const analysis::CleanBuild& build,
                                                      const std::string& arch) {
  std::map<std::pair<Digest, std::string>, const analysis::KeptLaunches*> launches;
  for (const analysis::KeptLaunches& kept : build.launches) launches[{kept.measurement, kept.symbol}] = &kept;
  analysis::CleanBuildRecords found{.environment = build.environment, .records = {}};
  for (const Digest& identity : build.measurements) {
    const Measurement* const m = history.query_store().measurement(identity);
    if (m == nullptr || has_outside_header_changed(*m, history.workspace())) return std::nullopt;
    for (Kernel& kernel : found.records.emplace_back(record_of(history, *m, arch)).kernels) {
      const auto kept = launches.find({identity, kernel.symbol});
      if (kept != launches.end()) kernel.in_source.sites = kept->second->sites;
    }
  }
  return found;
}

}  // namespace

/// Of a working tree, history knows only the files that measurements depend on. Git knows the rest.
std::vector<analysis::ChangedFile> answer(History& history, const protocol::ListChanges& question) {
  const analysis::Range& range = question.range;
  std::set<std::string> paths;
  for (const analysis::PathChange& change : history.changes(range.from, range.to)) paths.insert(change.path);
  Workspace& workspace = history.workspace();
  if (range.to.empty()) {
    Strings others = workspace.git().changed_files();
    for (const analysis::PathChange& change : history.changes(range.from, workspace.head()))
      others.push_back(change.path);
    for (const std::string& path : others) {
      if (!may_hold_flags(path) && !history.index().paths().contains(path)) paths.insert(path);
    }
  }
  std::vector<analysis::ChangedFile> files;
  for (const std::string& path : paths) {
    files.push_back({.path = path,
                     .in_base = history.files(range.from).contains(path),
                     .in_head = range.to.empty() ? system::is_present(workspace.root() / path)
                                                 : history.files(range.to).contains(path)});
  }
  return files;
}

std::vector<Record> answer(History& history, const protocol::ListCompiles& question) {
  std::vector<Record> records;
  for (const auto& m : history.contents().measurements) {
    if (m->checkout == question.scope.root && m->time >= question.since && m->origin != Origin::replayed)
      records.push_back(record_of(history, *m, question.scope.arch));
  }
  std::ranges::stable_sort(records, {}, [](const Record& record) { return record.measurement.time; });
  return records;
}

std::vector<std::vector<Record>> answer(History& history, const protocol::FindCompiles& question) {
  std::map<Digest, analysis::Measurements> on_record;
  std::set<std::pair<std::string, Digest>> wanted;
  std::vector<std::vector<PlannedUnit>> groups;
  for (const analysis::PlannedGroup& group : question.groups) {
    for (const PlannedUnit& unit : groups.emplace_back(planned_units(group, history.workspace()))) {
      wanted.emplace(portable_path(unit.compiled.source), unit.compiled.content);
      if (unit.linked) wanted.emplace(portable_path(unit.linked->source), unit.linked->content);
    }
  }
  for (const auto& m : history.contents().measurements) {
    if (wanted.contains({portable_path(m->source), m->content}) && is_valid_under_its_key(*m))
      on_record[compile_key(*m)].push_back(m.get());
  }
  std::vector<std::vector<Record>> found;
  for (const std::vector<PlannedUnit>& group : groups) {
    std::vector<Record>& records = found.emplace_back();
    for (const PlannedUnit& unit : group) {
      const Measurement* m = one_of(on_record[compile_key(unit.compiled)]);
      // An object with no kernels gets no measurement from its link.
      if (unit.linked && (m == nullptr || m->stage == Stage::before_link))
        m = one_of(on_record[compile_key(*unit.linked)]);
      if (m != nullptr) records.push_back(record_of(history, *m, question.scope.arch));
    }
    if (records.size() < group.size()) records.clear();
  }
  return found;
}

std::vector<analysis::CleanBuildRecords> answer(History& history, const protocol::FindCleanBuilds& question) {
  const std::vector<analysis::CleanBuild>& builds = history.contents().annotations.builds;
  std::vector<analysis::CleanBuildRecords> found;
  std::set<Digest> environments;
  for (auto build = builds.rbegin(); build != builds.rend(); ++build) {
    if (build->key != question.key || environments.contains(build->environment)) continue;
    if (std::optional<analysis::CleanBuildRecords> records = records_of(history, *build, question.scope.arch)) {
      environments.insert(build->environment);
      found.push_back(std::move(*records));
    }
  }
  return found;
}

Kernels answer(History& history, const protocol::AddLaunches& question) {
  Kernels kernels = question.kernels;
  Launches launches(history);
  for (Kernel& kernel : kernels) {
    const std::vector<LaunchShape> kept = kernel.in_source.sites;
    launches.add_to(kernel, question.commit);
    if (!kept.empty()) kernel.in_source.sites = kept;
  }
  return kernels;
}

analysis::Comparison answer(History& history, const protocol::CompareManifests& question) {
  Strings changed;
  for (const analysis::ChangedFile& file : answer(history, protocol::ListChanges{question.scope, question.range}))
    changed.push_back(file.path);
  return analysis::compare_manifests(question.base, question.head, std::move(changed),
                                     history.hints(question.range.from, question.range.to));
}

}  // namespace regblame::daemon
