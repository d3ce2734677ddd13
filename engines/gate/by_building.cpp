// The sides of a pull request by --command: each from a clean build.

#include <fmt/core.h>

#include <algorithm>

#include "engines/builds/clean_builds.hpp"
#include "engines/gate/sides.hpp"
#include "output/format/terminal.hpp"
#include "output/text/wording.hpp"

namespace regblame::engines {
namespace {

/// What this machine gave a build: its toolchains, and the headers outside the project.
bool were_given_the_same(const std::vector<Record>& base, const std::vector<Record>& head) {
  const auto toolchains_of = [](const std::vector<Record>& records) {
    std::set<std::string> toolchains;
    for (const Record& record : records) toolchains.insert(record.measurement.toolchain);
    return toolchains;
  };
  std::map<std::string, const Measurement*> of_base;
  for (const Record& record : base) of_base[record.measurement.source] = &record.measurement;
  return toolchains_of(base) == toolchains_of(head) && std::ranges::none_of(head, [&](const Record& record) {
           const auto older = of_base.find(record.measurement.source);
           return older != of_base.end() &&
                  std::ranges::any_of(generated_differences(*older->second, record.measurement), is_outside);
         });
}

/// What a variable can change: which units there are, their flags and their generated inputs.
std::set<std::pair<std::string, Digest>> configuration_of(const std::vector<Record>& records) {
  std::set<std::pair<std::string, Digest>> units;
  for (const Record& record : records)
    units.emplace(record.measurement.source, outcome_of_build_config(record.measurement));
  return units;
}

class SideBuilder {
 public:
  SideBuilder(Session& session, const SidesRequest& request)
      : session_(session), request_(request), builds_(session, request.command) {
    sides_.coverage.method = output::Method::built;
    sides_.build = build_for_scratch(session);
    if (!request.range.from.empty())
      changed_ = session.ask(protocol::ListChanges{session.whole_scope(), request.range});
  }

  Sides get() {
    try {
      get_head();
      if (!request_.range.from.empty()) get_base();
    } catch (const BuildFailure& failure) {
      sides_.add_unknown(UnknownKind::side_failed, failure.what());
    }
    analysis::name_variants(sides_.base.manifest, sides_.head.manifest);
    return std::move(sides_);
  }

 private:
  std::vector<Record> build(Side& side, const replay::Version& version, const std::string& name) {
    output::note(fmt::format("building {} in a scratch checkout", name));
    side.build = std::make_shared<const ScratchBuild>(session_.project(), version, name, sides_.build);
    std::vector<Record> records;
    run_with_submodules(*side.build, changed_, [&] { records = builds_.run(*side.build, version); });
    ++sides_.coverage.builds;
    sides_.coverage.compiles += static_cast<std::size_t>(std::ranges::count_if(
        records, [](const Record& record) { return record.measurement.link_flags.items().empty(); }));
    return records;
  }

  static BuildFailure nothing_compiled(const std::string& name) {
    return BuildFailure{fmt::format(
        "the command compiled nothing through regblame in {}. It must build in the directory that it is run in, and "
        "find the compiler on PATH or name regblame-launch in front of it",
        name)};
  }

  void get_head() {
    const replay::Version version = version_of_head(session_, request_.range.to, sides_);
    const std::string name = output::revision_name(request_.range.to);
    std::vector<analysis::CleanBuildRecords> known = builds_.on_record(version);
    if (!known.empty() && known.front().environment == builds_.environment()) {
      head_ = std::move(known.front().records);
    } else {
      head_ = build(sides_.head, version, name);
    }
    if (head_.empty()) throw nothing_compiled(name);
    sides_.head.manifest = analysis::manifest_of(head_);
    if (sides_.build.empty()) sides_.build = head_.front().measurement.build;
    std::set<std::string> read;
    for (const Record& record : head_) {
      sides_.sources.insert(record.measurement.source);
      read.insert(record.measurement.inputs.items().begin(), record.measurement.inputs.items().end());
    }
    const auto is_generated = [](const Record& record) { return record.measurement.inputs.items().empty(); };
    if (std::ranges::none_of(head_, is_generated)) note_unread_sources(sides_, changed_, read);
    note_sources_not_seen(version, read);
  }

  /// A compiler that is named by its path runs past the launcher, and a changed header may be one of its.
  void note_sources_not_seen(const replay::Version& version, const std::set<std::string>& read) {
    const auto is_unread_header = [&](const analysis::ChangedFile& file) {
      return is_code(file.path) && !is_source(file.path) && !read.contains(file.path);
    };
    if (std::ranges::none_of(changed_, is_unread_header)) return;
    Strings unseen;
    for (const system::TreeEntry& file : session_.git().files(version.commit)) {
      if (is_gpu_source(file.path) && !read.contains(file.path) && request_.covers(file.path))
        unseen.push_back(file.path);
    }
    if (!unseen.empty())
      sides_.coverage.notes.push_back("not compiled through regblame, so not checked: " +
                                      output::some_of(unseen, ", ", 3));
  }

  /// A build from another day or machine is the base's only if nothing that differs can come from there.
  void get_base() {
    const replay::Version version{request_.range.from};
    for (analysis::CleanBuildRecords& known : builds_.on_record(version)) {
      const bool has_same_variables = known.environment == builds_.environment();
      if (!were_given_the_same(known.records, head_)) continue;
      if (!has_same_variables && configuration_of(known.records) != configuration_of(head_)) continue;
      sides_.base.manifest = analysis::manifest_of(std::move(known.records));
      return;
    }
    std::vector<Record> records = build(sides_.base, version, name_of_base(request_));
    const auto has_gpu_source = [&] {
      return std::ranges::any_of(session_.git().files(version.commit), [&](const system::TreeEntry& file) {
        return is_gpu_source(file.path) || sides_.sources.contains(file.path);
      });
    };
    if (records.empty() && has_gpu_source()) throw nothing_compiled(name_of_base(request_));
    sides_.base.manifest = analysis::manifest_of(std::move(records));
  }

  Session& session_;
  const SidesRequest& request_;
  CleanBuilds builds_;
  std::vector<analysis::ChangedFile> changed_;
  std::vector<Record> head_;
  Sides sides_;
};

}  // namespace

Sides sides_by_building(Session& session, const SidesRequest& request) {
  return SideBuilder(session, request).get();
}

}  // namespace regblame::engines
