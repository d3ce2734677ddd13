#include "core/history/base.hpp"

#include <algorithm>

namespace regblame::core {
namespace {

/// How well a measurement of the base compares with the head's, best first.
enum class Fit { flags_shown, same_settings, other_toolchain, unexplained, has_heads_flags };

std::string some_of(const Strings& items) {
  constexpr std::size_t most = 4;
  if (items.size() <= most) return join(items, " ");
  return join({items.begin(), items.begin() + most}, " ") + " and more";
}

void set_unmeasured(UnitState& unit, std::string reason, Lack lack = Lack::compile) {
  unit.standing = Standing::unmeasured;
  unit.candidates.clear();
  unit.reason = std::move(reason);
  unit.lack = lack;
}

void choose(UnitState& unit, const Measurement* chosen) {
  unit.standing = Standing::measured;
  unit.candidates = {chosen};
  unit.exact = 0;
}

/// On any architecture of the head's.
Cause differences(const Measurement& base, const Measurement& head) {
  Cause cause = cause_between(base, head, {}, "");
  for (const std::string& arch : head.architectures.items()) {
    cause = cause_between(base, head, {}, arch);
    const bool is_lacking = std::ranges::count(base.architectures.items(), arch) == 0;
    if (is_lacking && cause.has_flags()) break;
  }
  return cause;
}

std::string what_differs(const Cause& cause) {
  Strings items = cause.flags_removed;
  items.insert(items.end(), cause.flags_added.begin(), cause.flags_added.end());
  if (!items.empty()) return "flags (" + some_of(items) + ")";
  if (!cause.toolchain_before.empty()) return "toolchain (" + cause.toolchain_before + ")";
  return "headers (" + some_of(cause.generated.items()) + ")";
}

class BaseComparer {
 public:
  BaseComparer(TreeView base, TreeView head, const BaseContext& context)
      : base_(std::move(base)), head_(std::move(head)), context_(context) {
    same_setup_ =
        std::ranges::none_of(context.changed, [](const ChangedFile& file) { return may_hold_flags(file.path); });
    if (same_setup_) base_.setup = head_.setup;
  }

  Comparison run() {
    std::map<std::pair<std::string, std::string>, const Measurement*> of_head;
    for (UnitState& unit : head_.units) {
      if (unit.standing != Standing::unmeasured) of_head[{unit.source, unit.variant}] = vet_head(unit);
    }
    std::set<std::string> in_base;
    for (UnitState& unit : base_.units) {
      in_base.insert(unit.source);
      if (unit.standing != Standing::unmeasured) vet_base(unit, of_head[{unit.source, unit.variant}]);
    }
    Strings new_sources;
    for (const auto& [key, measurement] : of_head) {
      if (measurement == nullptr || !in_base.insert(key.first).second) continue;
      new_sources.push_back(key.first);
      vet_new_unit(*measurement);
    }

    doubt_uncompiled_sources();

    Strings paths;
    for (const ChangedFile& file : context_.changed) paths.push_back(file.path);
    Comparison result =
        compare(base_, head_, {.changed = paths, .load = context_.load, .hints = context_.hints, .are_chosen = true});
    drop_unfit_moves(result);
    if (std::ranges::count(result.changes, ChangeStatus::added, &Change::status) > 0) add_unknown_origins(new_sources);
    std::ranges::move(doubts_, std::back_inserter(result.unmeasured_before));
    result.unsure_after = std::move(unsure_after_);
    result.other_toolchain = other_toolchain_;
    return result;
  }

 private:
  bool is_of_setup(const Measurement& m, const UnitState& unit, const TreeView& tree) const {
    if (unit.standing != Standing::measured) return false;
    if (m.commit_only) return true;
    if (m.setup) return unit.setup_confirmed;
    const bool has_own_generated_files = m.generated.items().empty() || unit.exact > 0 || !tree.distance;
    return m.origin != Origin::replayed && has_own_generated_files && context_.scripts_at(m.head) == tree.scripts;
  }

  bool misses_consulted_file(const Measurement& head) const {
    if (context_.head_built || context_.base_built || head.commit_only || !base_.distance(head.head)) return false;
    return std::ranges::any_of(context_.changed, [&](const ChangedFile& file) {
      const bool was_made_since = file.changed_at != 0 && file.changed_at < head.time;
      return file.is_consulted && !is_input_of(head, file.path) && !was_made_since;
    });
  }

  /// A build folder that was configured before the change keeps the old default of a cached setting.
  void doubt_kept_defaults(const UnitState& unit, const Measurement& base, const Measurement& head) {
    if (same_setup_ || context_.head_built || base.checkout != head.checkout) return;
    if (outcome_of_setup(base) != outcome_of_setup(head) || !context_.script_change().changes_cached_default()) return;
    unsure_after_.push_back({.source = unit.source,
                             .reason = "the default of a cached setting changed, and a build folder keeps the old one",
                             .lack = Lack::flags,
                             .variant = unit.variant});
  }

  /// Whether the build has a source that it never compiled shows only once it has run.
  void doubt_uncompiled_sources() {
    for (const ChangedFile& file : context_.changed) {
      if (context_.head_built || !is_gpu_source(file.path) || !file.in_head || file.is_known) continue;
      if (context_.head_listed && file.in_base) continue;
      if (file.changed_at > context_.last_compile || !context_.command.empty())
        unsure_after_.push_back({file.path, "this change touches it, and it was never compiled", Lack::flags});
    }
  }

  const Measurement* vet_head(UnitState& unit) {
    const Measurement* const chosen = preferred(unit, head_.distance);
    // With the same scripts on both sides, what they would give is given to both.
    const bool is_doubtful = !same_setup_ && !context_.head_built && !is_of_setup(*chosen, unit, head_);
    if ((is_doubtful || misses_consulted_file(*chosen)) && unit.standing == Standing::measured &&
        chosen->origin != Origin::replayed) {
      unsure_after_.push_back({.source = unit.source,
                               .reason = "it was not compiled since a file changed that may hold its flags",
                               .lack = Lack::flags,
                               .variant = unit.variant});
    }
    unit.candidates = {chosen};
    unit.exact = 0;
    head_settings_.emplace(chosen->flags.digest(), chosen);
    return chosen;
  }

  /// Code that a compile did not read can still shape it: by hiding a header, or by going into a generated one.
  std::vector<const ChangedFile*> code_that_may_reach(const Measurement& m) const {
    std::vector<const ChangedFile*> found;
    const bool reads_generated = reads_generated_files(m);
    for (const ChangedFile& file : context_.changed) {
      if (is_input_of(m, file.path) || !(is_code(file.path) || file.is_consulted)) continue;
      const auto has_its_name = [&](const std::string& input) {
        return file_name(input) == file_name(file.path) && input != m.source;
      };
      const auto generated_has_its_name = [&](const std::string& entry) {
        return has_its_name(std::string(generated_path(entry)));
      };
      const bool may_hide = !file.in_head && std::ranges::any_of(m.inputs.items(), has_its_name);
      const bool may_generate = reads_generated && !file.is_known;
      if (file.is_consulted || may_hide || may_generate ||
          std::ranges::any_of(m.generated.items(), generated_has_its_name))
        found.push_back(&file);
    }
    return found;
  }

  bool predates_code(const Measurement& m, const Measurement* head) const {
    const std::vector<const ChangedFile*> files = code_that_may_reach(m);
    if (files.empty() || m.commit_only) return true;
    const std::optional<std::size_t> steps = base_.distance(m.head);
    if (!steps || m.origin == Origin::replayed) return false;
    if (*steps > 0 || head == nullptr || m.checkout != head->checkout) return true;
    // It was made with the base checked out, and so may the head's uncommitted work have been.
    const bool is_another_compile = m.inputs != head->inputs || outcome_of_setup(m) != outcome_of_setup(*head);
    return is_another_compile ||
           std::ranges::all_of(files, [&](const ChangedFile* file) { return file->changed_at > m.time; });
  }

  bool stands_for_base(const Measurement& m, const UnitState& unit, const Measurement* head) const {
    const bool as_good_as_heads =
        unit.standing == Standing::measured || (head != nullptr && outcome_of_setup(m) == outcome_of_setup(*head));
    return ((same_setup_ && as_good_as_heads) || is_of_setup(m, unit, base_)) && predates_code(m, head);
  }

  Fit fit_of(const Measurement& m, const Measurement& head) const {
    const Cause cause = differences(m, head);
    if (cause.has_flags() && (same_setup_ || !context_.script_change().shows(cause))) return Fit::unexplained;
    if (!same_setup_ && !m.imported && !cause.has_flags() &&
        !context_.script_change().introduced(m.flags.items()).empty())
      return Fit::has_heads_flags;
    if (m.toolchain != head.toolchain && cause.kind) return Fit::other_toolchain;
    if (same_setup_ && std::ranges::any_of(cause.generated.items(), is_outside)) return Fit::unexplained;
    return cause.has_flags() ? Fit::flags_shown : Fit::same_settings;
  }

  /// A unit that the head does not have may have given its kernels to any other.
  const Measurement* likest_in_head(const Measurement& m) const {
    const auto likest =
        std::ranges::min_element(head_settings_, {}, [&](const auto& entry) { return fit_of(m, *entry.second); });
    return likest == head_settings_.end() ? nullptr : likest->second;
  }

  void vet_dropped_unit(UnitState& unit, const Measurements& standing) {
    const auto fit_with_head = [&](const Measurement* m) {
      const Measurement* const likest = likest_in_head(*m);
      return likest != nullptr ? fit_of(*m, *likest) : Fit::same_settings;
    };
    const Measurement* const best = *std::ranges::min_element(standing, {}, fit_with_head);
    choose(unit, best);
    const bool by_one_command = context_.base_built && (context_.head_built || !same_setup_);
    if (fit_with_head(best) >= Fit::unexplained && !by_one_command) unfit_.insert(unit.source);
  }

  /// Kernels that came out of a unit with flags unlike any of the head's cannot be compared.
  void drop_unfit_moves(Comparison& comparison) {
    std::set<std::pair<std::string, std::string>> moves;
    std::erase_if(comparison.changes, [&](const Change& change) {
      if (!change.before || !change.after || !unfit_.contains(change.before->source)) return false;
      moves.emplace(change.before->source, change.after->source);
      return true;
    });
    for (const auto& [from, to] : moves) {
      if (context_.base_built) {
        unsure_after_.push_back({to, "the command gives " + from + " other flags", Lack::flags});
      } else {
        doubts_.push_back({from, "it was built with other flags than " + to + ", which this change does not show"});
      }
    }
  }

  void vet_built_base(UnitState& unit, const Measurement* head) {
    const Measurement& built = *preferred(unit, base_.distance);
    if (head == nullptr) return vet_dropped_unit(unit, {&built});
    choose(unit, &built);
    if (same_setup_ && !context_.head_built && fit_of(built, *head) != Fit::same_settings) {
      unsure_after_.push_back({.source = unit.source,
                               .reason = "the command gives it other " + what_differs(differences(built, *head)),
                               .lack = Lack::flags,
                               .variant = unit.variant});
    }
    if (same_setup_) return;
    for (const std::string& flag : context_.script_change().written_in(built.flags.items())) {
      if (!contains(context_.command, flag)) continue;
      set_unmeasured(unit,
                     "the command holds " + flag +
                         ", which this change adds; give the base's own command, or pull the base's figures",
                     Lack::figures);
    }
  }

  void vet_base(UnitState& unit, const Measurement* head) {
    if (context_.base_built) return vet_built_base(unit, head);
    Measurements standing{preferred(unit, base_.distance)};
    std::ranges::remove_copy(unit.candidates, std::back_inserter(standing), preferred(unit, base_.distance));
    std::erase_if(standing, [&](const Measurement* m) { return !stands_for_base(*m, unit, head); });
    if (standing.empty())
      return set_unmeasured(unit,
                            "it was built only with other build files, scripts or templates, which may hold its flags");
    if (head == nullptr) return vet_dropped_unit(unit, standing);

    const Measurement& best =
        **std::ranges::min_element(standing, {}, [&](const Measurement* m) { return fit_of(*m, *head); });
    const Fit fit = fit_of(best, *head);
    choose(unit, &best);
    doubt_kept_defaults(unit, best, *head);
    other_toolchain_ = other_toolchain_ || fit == Fit::other_toolchain;
    if (fit == Fit::has_heads_flags) {
      const Strings flags = context_.script_change().introduced(best.flags.items());
      set_unmeasured(unit, "it was built only with " + some_of(flags) + ", which this change adds");
    } else if (fit == Fit::unexplained) {
      const std::string reason =
          "it was built with other " + what_differs(differences(best, *head)) + ", which this change does not show";
      if (same_setup_ || !context_.script_change().may_cause(differences(best, *head)))
        return set_unmeasured(unit, reason);
      doubts_.push_back({.source = unit.source, .reason = reason, .variant = unit.variant});
    }
  }

  void vet_new_unit(const Measurement& head) {
    if (context_.base_built && (context_.head_built || !same_setup_)) return;
    const bool is_generated = !head.commit_only && !is_input_of(head, head.source);
    const bool was_left_out = context_.base_has(head.source);
    if (context_.base_built && was_left_out) {
      unsure_after_.push_back({head.source, "the command does not compile it", Lack::flags});
    } else if (!context_.base_built && ((is_generated && !context_.base_listed) || (was_left_out && same_setup_))) {
      base_.units.push_back({.source = head.source, .variant = "", .reason = "no build of it there is known"});
    }
  }

  /// Kernels that look new may have come from a source that nobody has compiled here.
  void add_unknown_origins(const Strings& new_sources) {
    for (const ChangedFile& file : context_.changed) {
      if (context_.base_built || file.is_known || !file.in_base) continue;
      const auto is_of_its_kind = [&](const std::string& source) { return extension(source) == extension(file.path); };
      const bool may_be_dropped = !file.in_head || (!same_setup_ && !new_sources.empty() && !context_.base_listed);
      if (may_be_dropped && (is_gpu_source(file.path) || std::ranges::any_of(new_sources, is_of_its_kind)))
        doubts_.push_back(
            {file.path, "it was never compiled through regblame, and may have had the kernels that look new"});
    }
  }

  TreeView base_;
  TreeView head_;
  const BaseContext& context_;
  bool same_setup_ = false;
  bool other_toolchain_ = false;
  std::map<Digest, const Measurement*> head_settings_;  ///< one for each set of flags
  std::set<std::string> unfit_;
  std::vector<Unmeasured> doubts_;
  std::vector<Unmeasured> unsure_after_;
};

}  // namespace

Comparison compare_with_base(TreeView base, TreeView head, const BaseContext& context) {
  return BaseComparer(std::move(base), std::move(head), context).run();
}

}  // namespace regblame::core
