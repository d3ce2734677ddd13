// The measurements that go into manifests, and their comparison.

#include "daemon/query/answers.hpp"

#include <algorithm>

#include "daemon/compile/device_link.hpp"
#include "daemon/query/launches.hpp"

namespace regblame::daemon {
namespace {

core::LinkPart planned_part(const core::PlannedCompile& compile, Workspace& workspace) {
  core::LinkPart part;
  core::Measurement& m = part.record.measurement;
  m.source = workspace.name_of(compile.source, compile.folders);
  m.flags = core::TextList(core::portable_flags(compile.flags, compile.folders));
  m.toolchain = compile.toolchain;
  Inputs inputs = workspace.inputs(compile.files, compile.folders, 0);
  part.input_digests = inputs.digests;
  set_inputs(m, std::move(inputs));
  return part;
}

struct PlannedUnit {
  core::Measurement compiled;
  std::optional<core::Measurement> linked{};
};

std::vector<PlannedUnit> planned_units(const core::PlannedGroup& group, Workspace& workspace) {
  std::vector<core::LinkPart> parts;
  std::vector<PlannedUnit> units;
  for (const core::PlannedCompile& compile : group.compiles)
    units.push_back({parts.emplace_back(planned_part(compile, workspace)).record.measurement});
  if (!group.link_flags) return units;
  const core::TextList flags(core::portable_flags(*group.link_flags, group.compiles.at(0).folders));
  std::vector<core::Measurement> linked = planned_link(std::move(parts), flags);
  for (std::size_t at = 0; at < units.size(); ++at) units[at].linked = std::move(linked[at]);
  return units;
}

/// A replay borrowed generated files, and "native" is another architecture on another machine.
bool is_valid_under_its_key(const core::Measurement& m) {
  const auto is_native = [](const std::string& flag) {
    return flag.ends_with("arch=native") && !core::contains(flag, "-march");
  };
  if (m.imported && std::ranges::any_of(m.flags.items(), is_native)) return false;
  const bool has_figures = m.problem.empty() || m.made == core::Made::ptx;
  return has_figures && m.content != core::unmatchable && m.origin != core::Origin::replayed && !m.commit_only;
}

/// Null if there is none, or if they disagree: then something that is not in the key has shaped them.
const core::Measurement* one_of(const core::Measurements& under_one_key) {
  const auto differs = [&](const core::Measurement* m) { return m->kernel_set != under_one_key.front()->kernel_set; };
  if (under_one_key.empty() || std::ranges::any_of(under_one_key, differs)) return nullptr;
  return std::ranges::max(under_one_key, {},
                          [](const core::Measurement* m) { return std::pair(!m->imported, m->time); });
}

bool has_outside_header_changed(const core::Measurement& m, Workspace& workspace) {
  return std::ranges::any_of(m.generated.items(), [&](const std::string& entry) {
    const std::string path(core::generated_path(entry));
    const auto content = path.starts_with('/') ? workspace.content(path) : std::nullopt;
    return content && core::generated_entry(*content, path) != entry;
  });
}

std::optional<core::CleanBuildRecords> records_of(History& history, const core::CleanBuild& build,
                                                  const std::string& arch) {
  std::map<std::pair<core::Digest, std::string>, const core::KeptLaunches*> launches;
  for (const core::KeptLaunches& kept : build.launches) launches[{kept.measurement, kept.symbol}] = &kept;
  core::CleanBuildRecords found{.environment = build.environment, .records = {}};
  for (const core::Digest& identity : build.measurements) {
    const core::Measurement* const m = history.query_store().measurement(identity);
    if (m == nullptr || has_outside_header_changed(*m, history.workspace())) return std::nullopt;
    for (core::Kernel& kernel : found.records.emplace_back(record_of(history, *m, arch)).kernels) {
      const auto kept = launches.find({identity, kernel.symbol});
      if (kept != launches.end()) kernel.in_source.sites = kept->second->sites;
    }
  }
  return found;
}

}  // namespace

/// Of a working tree, history knows only the files that measurements depend on. Git knows the rest.
std::vector<core::ChangedFile> answer(History& history, const protocol::ListChanges& question) {
  const core::Range& range = question.range;
  std::set<std::string> paths;
  for (const core::PathChange& change : history.changes(range.from, range.to)) paths.insert(change.path);
  Workspace& workspace = history.workspace();
  if (range.to.empty()) {
    core::Strings others = workspace.git().changed_files();
    for (const core::PathChange& change : history.changes(range.from, workspace.head())) others.push_back(change.path);
    for (const std::string& path : others) {
      if (!core::may_hold_flags(path) && !history.index().paths().contains(path)) paths.insert(path);
    }
  }
  std::vector<core::ChangedFile> files;
  for (const std::string& path : paths) {
    files.push_back({.path = path,
                     .in_base = history.files(range.from).contains(path),
                     .in_head = range.to.empty() ? system::is_present(workspace.root() / path)
                                                 : history.files(range.to).contains(path)});
  }
  return files;
}

std::vector<core::Record> answer(History& history, const protocol::ListCompiles& question) {
  std::vector<core::Record> records;
  for (const auto& m : history.contents().measurements) {
    if (m->checkout == question.scope.root && m->time >= question.since && m->origin != core::Origin::replayed)
      records.push_back(record_of(history, *m, question.scope.arch));
  }
  std::ranges::stable_sort(records, {}, [](const core::Record& record) { return record.measurement.time; });
  return records;
}

std::vector<std::vector<core::Record>> answer(History& history, const protocol::FindCompiles& question) {
  std::map<core::Digest, core::Measurements> on_record;
  std::set<std::pair<std::string, core::Digest>> wanted;
  std::vector<std::vector<PlannedUnit>> groups;
  for (const core::PlannedGroup& group : question.groups) {
    for (const PlannedUnit& unit : groups.emplace_back(planned_units(group, history.workspace()))) {
      wanted.emplace(core::portable_path(unit.compiled.source), unit.compiled.content);
      if (unit.linked) wanted.emplace(core::portable_path(unit.linked->source), unit.linked->content);
    }
  }
  for (const auto& m : history.contents().measurements) {
    if (wanted.contains({core::portable_path(m->source), m->content}) && is_valid_under_its_key(*m))
      on_record[compile_key(*m)].push_back(m.get());
  }
  std::vector<std::vector<core::Record>> found;
  for (const std::vector<PlannedUnit>& group : groups) {
    std::vector<core::Record>& records = found.emplace_back();
    for (const PlannedUnit& unit : group) {
      const core::Measurement* m = one_of(on_record[compile_key(unit.compiled)]);
      // An object with no kernels gets no measurement from its link.
      if (unit.linked && (m == nullptr || m->stage == core::Stage::before_link))
        m = one_of(on_record[compile_key(*unit.linked)]);
      if (m != nullptr) records.push_back(record_of(history, *m, question.scope.arch));
    }
    if (records.size() < group.size()) records.clear();
  }
  return found;
}

std::vector<core::CleanBuildRecords> answer(History& history, const protocol::FindCleanBuilds& question) {
  const std::vector<core::CleanBuild>& builds = history.contents().annotations.builds;
  std::vector<core::CleanBuildRecords> found;
  std::set<core::Digest> environments;
  for (auto build = builds.rbegin(); build != builds.rend(); ++build) {
    if (build->key != question.key || environments.contains(build->environment)) continue;
    if (std::optional<core::CleanBuildRecords> records = records_of(history, *build, question.scope.arch)) {
      environments.insert(build->environment);
      found.push_back(std::move(*records));
    }
  }
  return found;
}

core::Kernels answer(History& history, const protocol::AddLaunches& question) {
  core::Kernels kernels = question.kernels;
  Launches launches(history);
  for (core::Kernel& kernel : kernels) {
    const std::vector<core::LaunchShape> kept = kernel.in_source.sites;
    launches.add_to(kernel, question.commit);
    if (!kept.empty()) kernel.in_source.sites = kept;
  }
  return kernels;
}

core::Comparison answer(History& history, const protocol::CompareManifests& question) {
  core::Strings changed;
  for (const core::ChangedFile& file : answer(history, protocol::ListChanges{question.scope, question.range}))
    changed.push_back(file.path);
  return core::compare_manifests(question.base, question.head, std::move(changed),
                                 history.hints(question.range.from, question.range.to));
}

}  // namespace regblame::daemon
