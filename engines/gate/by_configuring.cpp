// The sides of a pull request by --configure. A group with one key on both sides cannot have changed.

#include <fmt/core.h>

#include <algorithm>

#include "engines/builds/build_trees.hpp"
#include "engines/builds/hidden_compiles.hpp"
#include "engines/builds/measuring.hpp"
#include "engines/gate/sides.hpp"
#include "output/format/terminal.hpp"
#include "output/text/wording.hpp"
#include "system/checkout.hpp"

namespace regblame::engines {
namespace {

struct ConfiguredSide {
  std::unique_ptr<ConfiguredTree> tree;
  std::unique_ptr<GroupKeys> keys;
  std::set<Digest> known_keys;
  Measuring measuring;
};

void add_sources_built_twice(const ConfiguredTree& tree, std::set<std::string>& sources) {
  std::map<std::string, const Strings*> flags;
  for (const TreeCommand& command : tree.commands()) {
    for (const std::string& source : command.compiler.empty() ? Strings{} : command.parsed.sources) {
      if (*flags.emplace(source, &command.parsed.flags).first->second != command.parsed.flags)
        sources.insert(tree.name_of(source));
    }
  }
}

std::set<std::string> toolchains_in(const std::vector<KeyedGroup>& groups) {
  std::set<std::string> versions;
  for (const KeyedGroup& group : groups) {
    for (const analysis::PlannedCompile& compile : group.plan.value_or(analysis::PlannedGroup{}).compiles)
      versions.insert(compile.toolchain);
  }
  return versions;
}

class SideConfigurer {
 public:
  SideConfigurer(Session& session, const SidesRequest& request) : session_(session), request_(request) {
    sides_.coverage.method = output::Method::configured;
    sides_.build = build_for_scratch(session);
    if (has_base()) changed_ = session.ask(protocol::ListChanges{session.whole_scope(), request.range});
  }

  Sides get() {
    try {
      configure_head();
      if (has_base())
        configure_side(base_, sides_.base, {request_.range.from}, name_of_base(request_), head_.keys.get());
      head_.keys->require_outside_files_unchanged();
      choose_groups();
      measure();
    } catch (const BuildFailure& failure) {
      sides_.add_unknown(UnknownKind::side_failed, failure.what());
    }
    return std::move(sides_);
  }

 private:
  bool has_base() const { return !request_.range.from.empty(); }

  void configure_side(ConfiguredSide& configured, Side& side, const replay::Version& version, const std::string& name,
                      const GroupKeys* like) {
    output::note(fmt::format("configuring {} in a scratch checkout", name));
    side.build = std::make_shared<const ScratchBuild>(session_.project(), version, name, sides_.build);
    run_with_submodules(*side.build, changed_, [&] { configured.tree = configure(*side.build, request_.command); });
    const auto is_wanted = [&](const std::string& source) {
      return request_.covers(source) && (has_base() || request_.is_wanted_unchanged(source));
    };
    configured.keys = std::make_unique<GroupKeys>(*configured.tree, is_wanted, like, request_.jobs);
    configured.measuring.keys = configured.keys.get();
    for (const KeyedGroup& group : configured.keys->groups()) {
      if (group.key) configured.known_keys.insert(*group.key);
    }
  }

  void configure_head() {
    const std::string name = output::revision_name(request_.range.to);
    configure_side(head_, sides_.head, version_of_head(session_, request_.range.to, sides_), name, nullptr);
    const ConfiguredTree& tree = *head_.tree;
    if (tree.groups().empty()) {
      throw BuildFailure(
          fmt::format("the default target of {} has no GPU compile in {}. Turn the GPU code on in the command; "
                      "if a script or an external project compiles it, use --command",
                      tree.name_of(tree.directory()), name));
    }
    for (const CompileGroup& group : tree.groups()) sides_.sources.insert(group.sources.begin(), group.sources.end());
    const std::string build =
        system::build_of(tree.groups()[0].compiles[0]->edge.output, sides_.head.build->root()).first;
    if (const std::size_t colon = build.rfind(':'); colon != std::string::npos)
      sides_.coverage.notes.push_back("only the default configuration, " + build.substr(colon + 1) +
                                      ", is checked; CMAKE_DEFAULT_BUILD_TYPE chooses it");
    if (!sides_.build.empty()) return;
    // Or a later check with no command would take the few units that are measured now for the whole build.
    sides_.build = tree.name_of(tree.directory());
    Session in_scratch(session_.options(), {sides_.head.build->root(), session_.project().database});
    send_commands(in_scratch, sides_.build, tree.directory(), 0, tree.commands());
  }

  void choose_groups() {
    std::set<std::string> changed_sources;
    std::set<std::string> covered;
    for (const KeyedGroup& group : head_.keys->groups()) {
      const bool is_changed = !group.key || !base_.known_keys.contains(*group.key);
      std::ranges::copy_if(group.sources, std::inserter(covered, covered.end()), request_.covers);
      if (is_changed)
        std::ranges::copy_if(group.sources, std::inserter(changed_sources, changed_sources.end()), request_.covers);
      if (is_changed) head_.measuring.groups.push_back(group);
      if (!is_changed && std::ranges::any_of(group.sources, request_.is_wanted_unchanged))
        unchanged_.groups.push_back(group);
    }
    unchanged_.keys = head_.keys.get();
    sides_.coverage.units = sides_.sources.size();
    sides_.coverage.covered_units = covered.size();
    sides_.coverage.changed_units = changed_sources.size();
    if (!has_base()) return;

    // A unit that only the base has matters where its kernels may have moved to.
    for (const KeyedGroup& group : changed_sources.empty() ? std::vector<KeyedGroup>{} : base_.keys->groups()) {
      if (!group.key || !head_.known_keys.contains(*group.key)) base_.measuring.groups.push_back(group);
    }
    keep_off_the_record();
    note_groups_without_keys();
    std::erase_if(changed_, [&](const analysis::ChangedFile& file) {
      return is_gpu_source(file.path) && !request_.covers(file.path);
    });
    for (std::string& place : hidden_compiles(*head_.keys, changed_))
      sides_.add_unknown(UnknownKind::needs_build, std::move(place));
    const bool has_generated_source = std::ranges::any_of(changed_sources, [&](const std::string& source) {
      return system::path_within((sides_.head.build->root() / source).lexically_normal().native(),
                                 head_.tree->directory().native())
          .has_value();
    });
    if (!has_generated_source) note_unread_sources(sides_, changed_, head_.keys->files_read());
  }

  void note_groups_without_keys() {
    Strings sources;
    for (const KeyedGroup& group : head_.measuring.groups) {
      if (!group.key) toolchains::append(sources, group.sources);
    }
    if (!sources.empty())
      sides_.coverage.notes.push_back("counted as changed, since their inputs could not be listed beforehand: " +
                                      output::some_of(sources, ", ", 3));
  }

  /// A measurement does not say what a __has_include found. And to be compiled by the head's toolchain too, the base
  /// needs a recipe, which one from another machine does not have.
  void keep_off_the_record() {
    const bool is_other_toolchain = toolchains_in(base_.keys->groups()) != toolchains_in(head_.keys->groups());
    for (ConfiguredSide* side : {&base_, &head_}) {
      for (KeyedGroup& group : side->measuring.groups) {
        const bool probes_one = !head_.keys->has_namesakes_of(*base_.keys, group.probed);
        if (probes_one || (side == &base_ && is_other_toolchain)) group.plan.reset();
      }
    }
  }

  void measure() {
    std::vector<Measuring*> trees{&head_.measuring};
    if (has_base()) trees.push_back(&base_.measuring);
    sides_.coverage.compiles = measure_groups(session_, trees, request_.jobs);
    sides_.head.manifest = manifest_of(head_.measuring);
    sides_.base.manifest = manifest_of(base_.measuring);
    if (!unchanged_.groups.empty()) add_unchanged();

    std::set<std::string> built_twice;
    add_sources_built_twice(*head_.tree, built_twice);
    if (has_base()) add_sources_built_twice(*base_.tree, built_twice);
    analysis::name_variants(sides_.base.manifest, sides_.head.manifest, std::move(built_twice));
  }

  /// One measurement is valid for both sides.
  void add_unchanged() {
    sides_.coverage.compiles += measure_groups(session_, {&unchanged_}, request_.jobs);
    Manifest both = manifest_of(unchanged_);
    for (const ManifestUnit& unit : both.units) {
      const Measurement& m = unit.record.measurement;
      const auto is_there = [&](const ManifestUnit& other) {
        return other.record.measurement.source == m.source && other.record.measurement.flags == m.flags;
      };
      if (std::ranges::any_of(sides_.head.manifest.units, is_there)) continue;
      sides_.head.manifest.units.push_back(unit);
      sides_.base.manifest.units.push_back(unit);
    }
    std::ranges::move(both.unmeasured, std::back_inserter(sides_.head.manifest.unmeasured));
  }

  Session& session_;
  const SidesRequest& request_;
  std::vector<analysis::ChangedFile> changed_;
  Sides sides_;
  ConfiguredSide head_;
  ConfiguredSide base_;
  Measuring unchanged_;
};

}  // namespace

Sides sides_by_configuring(Session& session, const SidesRequest& request) {
  return SideConfigurer(session, request).get();
}

}  // namespace regblame::engines
