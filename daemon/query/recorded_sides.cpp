// The two sides of a pull request where no command is given, and so the build cannot be asked.

#include "daemon/query/answers.hpp"

#include <algorithm>

#include "analysis/source/shadowing.hpp"
#include "daemon/query/generated_inputs.hpp"

namespace regblame::daemon {
namespace {

using analysis::keep_if_any;
using analysis::Measurements;
using analysis::UnitState;

constexpr const char* same_commands =
    "only code and documents differ, so the base is taken to be compiled with the same commands";
constexpr const char* builds_as_recorded =
    "what was compiled here under each side's build configuration is what a clean build of that side gives";

bool is_regblames_own(const analysis::ChangedFile& file) {
  return file.path == analysis::config_name || file.path == analysis::lock_name;
}

bool is_compiled_like(const Measurement& m, const Measurement& head) {
  const Strings differing = generated_differences(m, head);
  return same_flags_and_toolchain(m, head) && std::ranges::none_of(differing, is_outside);
}

class RecordedSidesFinder {
 public:
  RecordedSidesFinder(History& history, const protocol::FindRecordedSides& question)
      : history_(history),
        question_(question),
        changed_(answer(history, protocol::ListChanges{question.scope, question.range})),
        head_(history.view(question.range.to)),
        base_(history.view(question.range.from)),
        base_tree_(history.tree(question.range.from)) {
    only_code_differs_ = std::ranges::none_of(changed_, [&](const analysis::ChangedFile& file) {
      return may_hold_flags(file.path) || is_extra_build_file(file.path, history.index().build_file_globs());
    });
    generator_may_differ_ = std::ranges::any_of(
        changed_, [&](const analysis::ChangedFile& file) { return is_code(file.path) && !is_read(file.path); });
  }

  analysis::RecordedSides find() {
    add_head();
    add_base();
    doubt_uncompiled_sources();
    if (std::ranges::all_of(changed_, is_regblames_own)) sides_.lends_commands = false;
    if (sides_.lends_commands) sides_.assumption = same_commands;
    if (!only_code_differs_) sides_.assumption = builds_as_recorded;
    return std::move(sides_);
  }

 private:
  bool is_read(const std::string& path) const { return history_.index().paths().contains(path); }

  const Measurements& compiles_of(const std::string& source) const {
    const analysis::BuildIndex& index = history_.index();
    return index.sources()[index.paths().at(source).source.value()].all;
  }

  bool is_read_only_by_others(const std::string& path, const std::string& source) const {
    return is_read(path) && std::ranges::none_of(compiles_of(source),
                                                 [&](const Measurement* m) { return analysis::is_input_of(*m, path); });
  }

  void add_unit(Manifest& manifest, const UnitState& unit, const Measurement& m) const {
    Record record = record_of(history_, m, question_.scope.arch);
    record.kernels = analysis::described(std::move(record.kernels), m, unit.variant, false);
    manifest.units.push_back({unit.variant, std::move(record)});
  }

  /// A file that comes or goes, that the compile did not read, and whose name it asks for.
  const analysis::ChangedFile* file_that_may_matter(const Measurement& m) {
    const auto comes_or_goes = [&](const analysis::ChangedFile& file) {
      return file.in_base != file.in_head && !analysis::is_input_of(m, file.path);
    };
    if (std::ranges::none_of(changed_, comes_or_goes)) return nullptr;
    const auto found = std::ranges::find_if(changed_, [&](const analysis::ChangedFile& file) {
      const std::string name(file_name(file.path));
      return comes_or_goes(file) && std::ranges::any_of(m.inputs.items(), [&](const std::string& input) {
               return names_in(input).contains(name);
             });
    });
    return found == changed_.end() ? nullptr : &*found;
  }

  const analysis::FileNames& names_in(const std::string& path) {
    const auto [entry, is_new] = header_names_.try_emplace(path);
    if (!is_new) return entry->second;
    const std::string& commit = question_.range.to;
    const Workspace& workspace = history_.workspace();
    const std::optional<std::string> text = commit.empty()
                                                ? system::read_regular_file(workspace.root() / path)
                                                : workspace.git().blob(path, history_.files(commit).at(path));
    return entry->second = analysis::header_names_in(text.value_or("")).all;
  }

  /// History takes equal flags for equal flags and toolchain, but a build file can also choose the compiler.
  bool has_own_toolchain(const Measurement& m, const analysis::TreeView& tree) const {
    bool has_another = false;
    for (const Measurement* other : compiles_of(m.source)) {
      if (other->build_config != tree.build_config || other->origin == Origin::replayed) continue;
      if (other->toolchain == m.toolchain) return true;
      has_another = true;
    }
    return !has_another;
  }

  bool is_of_own_build_files(const Measurement& m, const UnitState& unit, const analysis::TreeView& tree) {
    if (unit.evidence != analysis::Evidence::measured) return false;
    if (m.commit_only) return true;
    if (m.build_config) return unit.build_config_confirmed && has_own_toolchain(m, tree);
    // The first release kept only the commit that was checked out.
    if (m.origin == Origin::replayed || history_.workspace().git().known_commits({m.head}).empty()) return false;
    return history_.tree(m.head).build_config() == tree.build_config;
  }

  std::string doubt_about_head(const UnitState& unit, const Measurement& m, GeneratedInputs& generated) {
    if (only_code_differs_ ? !has_own_toolchain(m, head_) : !is_of_own_build_files(m, unit, head_))
      return "it was not compiled since the build configuration changed";
    if (generator_may_differ_ && !generated.are_of_this_tree(m))
      return "it reads generated files, and nothing shows that they were made from this version of the code";
    const analysis::ChangedFile* const file = file_that_may_matter(m);
    if (file != nullptr && !is_read_only_by_others(file->path, m.source) && base_.distance(m.head))
      return "it was not compiled at a commit that " + std::string(file->in_head ? "has " : "lacks ") + file->path;
    return {};
  }

  void add_head() {
    GeneratedInputs generated(history_, question_.range.to, head_.build_config);
    doubt_generated_inputs(history_, question_.range.to, head_);
    sides_.head.unmeasured = analysis::unmeasured_of(head_);
    for (UnitState& unit : head_.units) {
      if (unit.evidence == analysis::Evidence::unmeasured) continue;
      if (head_.distance &&
          keep_if_any(unit.candidates, [&](const Measurement* m) { return m->build_config == head_.build_config; }))
        unit.exact = 0;
      const Measurement& m = *preferred(unit, head_.distance);
      add_unit(sides_.head, unit, m);
      of_head_[unit.source][unit.variant] = &m;
      std::string doubt = doubt_about_head(unit, m, generated);
      if (!doubt.empty())
        sides_.unsure.push_back({unit.source, std::move(doubt), UnknownKind::assumed_flags, unit.variant});
    }
  }

  void add_base() {
    std::set<const Measurement*> of_head;
    for (const auto& [source, variants] : of_head_) {
      for (const auto& [variant, m] : variants) of_head.insert(m);
    }
    GeneratedInputs generated(history_, question_.range.from, base_.build_config, of_head);
    std::map<std::pair<std::string, std::string>, UnitState> units;
    for (const UnitState& unit : base_.units) units.emplace(std::pair(unit.source, unit.variant), unit);
    if (only_code_differs_) give_base_the_heads_units(units);
    if (!only_code_differs_) doubt_units_missing_from_base();
    for (const auto& [key, unit] : units) {
      const auto in_head = of_head_.find(unit.source);
      const bool is_paired = in_head != of_head_.end() && in_head->second.contains(unit.variant);
      const Measurement* const head = is_paired ? in_head->second.at(unit.variant) : nullptr;
      const bool is_logged = head != nullptr && head->origin == Origin::logged;
      if (unit.kind == UnknownKind::not_needed) {
        sides_.base.unmeasured.push_back({unit.source, unit.reason, unit.kind, unit.variant});
      } else if (only_code_differs_ && head != nullptr && !is_logged) {
        add_with_heads_command(unit, *head, generated);
      } else {
        add_as_it_was_built(unit, head, generated);
      }
    }
  }

  const Digest& code_at(const std::string& commit) {
    const auto [entry, is_new] = code_.try_emplace(commit);
    if (is_new) entry->second = code_of(history_, commit);
    return entry->second;
  }

  /// They are the base's if a compile in its very files read them. An incremental build leaves no such compile, so one
  /// from before the change will do, if the head still has its generated files, or no code that may make them has
  /// changed since.
  bool has_bases_generated_files(const Measurement& m, const Measurement* head, GeneratedInputs& generated) {
    if (generated.are_of_this_tree(m)) return true;
    const bool are_the_heads = head != nullptr && m.generated == head->generated;
    const Digest& heads_code = code_at(question_.range.to);
    if (are_the_heads && only_code_differs_ && heads_code == code_at(question_.range.from)) return true;
    if (m.origin == Origin::replayed || !base_.distance(m.head)) return false;
    const bool was_committed = m.code ? m.code == code_at(m.head) : !generator_may_differ_;
    if (!are_the_heads) return was_committed && unread_in_base_.since(m.head).empty();
    const bool is_of_the_change = m.code == heads_code && heads_code != code_at(question_.range.from);
    return was_committed || (!generator_may_differ_ && !is_of_the_change);
  }

  void give_base_the_heads_units(std::map<std::pair<std::string, std::string>, UnitState>& units) {
    std::erase_if(units, [&](const auto& entry) {
      const auto in_head = of_head_.find(entry.first.first);
      return in_head != of_head_.end() && !in_head->second.contains(entry.first.second);
    });
    for (const auto& [source, variants] : of_head_) {
      for (const auto& [variant, m] : variants) {
        const bool is_new = analysis::is_input_of(*m, source) && !history_.files(question_.range.from).contains(source);
        if (!is_new && m->origin != Origin::logged)
          units.try_emplace({source, variant}, UnitState{.source = source, .variant = variant});
      }
    }
  }

  /// Only a build that had a source before it shows that the base leaves that source out.
  void doubt_units_missing_from_base() {
    for (const auto& [source, variants] : of_head_) {
      if (!history_.files(question_.range.from).contains(source)) continue;
      const auto had_source = [&, &path = source](const Measurement* m) {
        return base_.distance(m->head) && history_.files(m->head).contains(path);
      };
      const auto settles_it = [&, &path = source](const UnitState& unit) {
        return unit.source == path || std::ranges::any_of(unit.candidates, had_source);
      };
      if (std::ranges::none_of(base_.units, settles_it))
        sides_.base.unmeasured.push_back({source, "it was never built with the base's build configuration"});
    }
  }

  void leave_unmeasured(const UnitState& unit, std::string reason, UnknownKind kind = UnknownKind::not_compiled) {
    sides_.base.unmeasured.push_back({unit.source, std::move(reason), kind, unit.variant});
  }

  /// The flags in which the head's compile differs from one that was made before the change, if a changed file that is
  /// no GPU source may be why.
  Strings flags_that_changed(const Measurements& matches, const Measurement& head) const {
    const auto may_be_read_by_the_build = [](const analysis::ChangedFile& file) {
      return is_code(file.path) && !is_gpu_source(file.path);
    };
    if (std::ranges::none_of(changed_, may_be_read_by_the_build)) return {};
    std::map<std::size_t, Measurements> earlier;
    for (const Measurement* m : matches) {
      const bool is_comparable = history_.index().is_own(*m) && m->output == head.output && m->stage == head.stage;
      const auto distance =
          is_comparable && m->build_config == head.build_config ? base_.distance(m->head) : std::nullopt;
      if (distance) earlier[*distance].push_back(m);
    }
    for (const Measurement* m : earlier.empty() ? Measurements{} : earlier.begin()->second) {
      analysis::Cause cause = analysis::cause_between(*m, head, {}, "");
      std::ranges::move(cause.flags_added, std::back_inserter(cause.flags_removed));
      if (!cause.flags_removed.empty()) return cause.flags_removed;
    }
    return {};
  }

  /// A compile at the base may have been of the change, not yet committed, in a file that only the build reads.
  bool may_hold_uncommitted_work(const Measurement& m) const {
    return std::ranges::any_of(changed_, [&](const analysis::ChangedFile& file) {
      return !is_regblames_own(file) && !is_gpu_source(file.path) && !analysis::is_input_of(m, file.path);
    });
  }

  void add_with_heads_command(const UnitState& unit, const Measurement& head, GeneratedInputs& generated) {
    const analysis::BuildIndex& index = history_.index();
    Measurements matches = base_tree_.matches_of(index.sources()[index.paths().at(unit.source).source.value()]);
    if (const Strings flags = flags_that_changed(matches, head); !flags.empty()) {
      return leave_unmeasured(unit, "it was built with other flags (" + join(flags, " ") +
                                        "), by a local flag or because the build reads a file that changed");
    }
    const auto is_made_at_base = [&](const Measurement* m) { return m != &head && m->head == question_.range.from; };
    const bool needs_own_compile = file_that_may_matter(head) != nullptr;
    std::erase_if(matches, [&](const Measurement* m) {
      if (!m->problem.empty() || !is_compiled_like(*m, head)) return true;
      if (!has_bases_generated_files(*m, &head, generated)) return true;
      const bool may_be_the_heads =
          m->origin != Origin::replayed && compile_key(*m) == compile_key(head) && m->kernel_set == head.kernel_set;
      return needs_own_compile && (!is_made_at_base(m) || may_be_the_heads);
    });
    const auto is_own_build = [&](const Measurement* m) { return is_made_at_base(m) && m->origin != Origin::replayed; };
    std::ranges::stable_partition(matches, [&](const Measurement* m) { return m == &head; });
    std::ranges::stable_partition(matches, is_own_build);
    std::ranges::stable_partition(matches, [&](const Measurement* m) { return generated.are_of_this_tree(*m); });
    if (matches.empty() || !is_own_build(matches.front()) || may_hold_uncommitted_work(*matches.front()))
      sides_.lends_commands = true;
    if (!matches.empty()) return add_unit(sides_.base, unit, *matches.front());

    if (reads_generated_files(head))
      return leave_unmeasured(unit, "it reads generated files, and was never built from the base's own files");
    leave_unmeasured(unit, "this version of the file, or of a header that it includes, was never built");
    Record record = record_of(history_, head, "");
    if (!record.recipe) return;
    sides_.to_compile.push_back({.measurement = head,
                                 .variant = unit.variant,
                                 .recipe = std::move(*record.recipe),
                                 .kernels = std::move(record.kernels),
                                 .input_compiles = input_compiles(history_, head)});
  }

  /// `head` is null for a unit that the head does not have.
  void add_as_it_was_built(const UnitState& unit, const Measurement* head, GeneratedInputs& generated) {
    if (unit.evidence == analysis::Evidence::unmeasured) return leave_unmeasured(unit, unit.reason, unit.kind);
    const bool needs_own_compile = head != nullptr && file_that_may_matter(*head) != nullptr;
    Measurements own = unit.candidates;
    std::erase_if(own, [&](const Measurement* m) {
      if (needs_own_compile && (m == head || !base_.distance(m->head))) return true;
      return !is_of_own_build_files(*m, unit, base_) || !has_bases_generated_files(*m, head, generated);
    });
    if (own.empty()) return leave_unmeasured(unit, "it was never built with the base's build configuration");
    keep_if_any(own, [&](const Measurement* m) { return m->build_config == base_.build_config; });
    keep_if_any(own, [&](const Measurement* m) { return generated.are_of_this_tree(*m); });
    if (head != nullptr) {
      keep_if_any(own, [&](const Measurement* m) { return m->architectures == head->architectures; });
      keep_if_any(own, [&](const Measurement* m) { return m->toolchain == head->toolchain; });
    }
    if (head == nullptr && only_code_differs_) {
      // Its kernels may have moved to another unit, and can be compared only under that one's flags and toolchain.
      std::erase_if(own, [&](const Measurement* m) {
        return !sides_.head.units.empty() && std::ranges::none_of(sides_.head.units, [&](const ManifestUnit& other) {
          return is_compiled_like(*m, other.record.measurement);
        });
      });
      if (own.empty()) return leave_unmeasured(unit, "it was built with other flags than any unit is now");
    }
    const auto disagrees = [&](const Measurement* m) { return m->kernel_set != own[0]->kernel_set; };
    if (std::ranges::any_of(own, disagrees))
      return leave_unmeasured(unit, "it was built in several ways, and nothing says which is the base's own");
    add_unit(sides_.base, unit, *own.front());
  }

  /// Only a build system can say that it leaves a source out, and its list may be older than a new one.
  void doubt_uncompiled_sources() {
    const bool is_head_listed = history_.index().has_build_entries(history_.tree(question_.range.to).build_files());
    const bool is_base_listed = history_.index().has_build_entries(base_tree_.build_files());
    // Whether a generated source is current has been asked of its unit.
    const bool may_be_an_original = std::ranges::any_of(sides_.head.units, [](const ManifestUnit& unit) {
      const Measurement& m = unit.record.measurement;
      return !m.commit_only && !analysis::is_input_of(m, m.source);
    });
    for (const analysis::ChangedFile& file : changed_) {
      if (!is_gpu_source(file.path) || is_read(file.path)) continue;
      if (file.in_head && !(file.in_base && (is_head_listed || may_be_an_original)))
        sides_.unsure.push_back(
            {file.path, "this change touches it, and it was never compiled", UnknownKind::assumed_flags});
      if (!file.in_head && !is_base_listed)
        sides_.base.unmeasured.push_back({file.path, "it was never compiled through regblame"});
    }
  }

  History& history_;
  const protocol::FindRecordedSides& question_;
  std::vector<analysis::ChangedFile> changed_;
  analysis::TreeView head_;
  analysis::TreeView base_;
  analysis::TreeState base_tree_;
  bool only_code_differs_ = false;
  bool generator_may_differ_ = false;   ///< code has changed that no GPU compile reads
  std::map<std::string, Digest> code_;  ///< by commit
  UnreadChanges unread_in_base_{history_, question_.range.from};
  std::map<std::string, std::map<std::string, const Measurement*>> of_head_;  ///< by source and variant
  std::map<std::string, analysis::FileNames> header_names_;
  analysis::RecordedSides sides_;
};

}  // namespace

analysis::RecordedSides answer(History& whole, const protocol::FindRecordedSides& question) {
  History history = whole.for_architectures(question.scope.arch);
  return RecordedSidesFinder(history, question).find();
}

}  // namespace regblame::daemon
