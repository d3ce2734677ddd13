#include "analysis/history/comparison.hpp"

#include <algorithm>

namespace regblame::analysis {
namespace {

using UnitKey = std::pair<std::string, std::string>;
using Units = std::map<UnitKey, const UnitState*>;

Kernels kernels_of(const UnitState& unit, const Measurement& measurement, const KernelLoader& load) {
  return described(load(measurement), measurement, unit.variant, unit.evidence == Evidence::assumed);
}

/// The kernels of one side of a comparison, each with the measurement that it came from.
struct Side {
  Kernels kernels;
  Measurements origins;

  void add(Kernels more, const Measurement& measurement) {
    origins.insert(origins.end(), more.size(), &measurement);
    std::ranges::move(more, std::back_inserter(kernels));
  }
};

Units units_by_key(const TreeView& tree) {
  Units units;
  for (const UnitState& unit : tree.units) units.emplace(UnitKey(unit.source, unit.variant), &unit);
  return units;
}

/// A unit that is compiled to PTX is known to have no metrics.
bool is_unknown(const Units& units, const UnitState& unit) {
  return std::ranges::any_of(std::initializer_list<std::string>{unit.variant, ""}, [&](const std::string& variant) {
    const auto found = units.find({unit.source, variant});
    return found != units.end() && found->second->evidence == Evidence::unmeasured &&
           found->second->kind != UnknownKind::not_needed;
  });
}

Unknown entry_for(const UnitState& unit, const std::string& reason, UnknownKind kind) {
  const std::string lead = unit.variant.empty() ? "" : "as " + unit.variant + ": ";
  return {.source = unit.source, .reason = lead + reason, .kind = kind, .variant = unit.variant};
}

std::optional<Unknown> doubt_about(const UnitState& unit, const Measurement& chosen) {
  if (unit.not_this_build)
    return entry_for(unit, "it was compiled only in another checkout, with other flags or another toolchain",
                     UnknownKind::other_checkout);
  if (unit.evidence == Evidence::assumed)
    return entry_for(
        unit,
        "its flags are only assumed: the build configuration or a generated file has changed since it was compiled",
        UnknownKind::assumed_flags);
  if (chosen.origin == Origin::replayed && !(chosen.build_config && unit.build_config_confirmed))
    return entry_for(unit, "it was replayed with the flags of another build configuration", UnknownKind::assumed_flags);
  return std::nullopt;
}

bool share_an_architecture(const Measurement& one, const Measurement& other) {
  const Strings& built = one.architectures.items();
  return std::ranges::find_first_of(built, other.architectures.items()) != built.end();
}

struct MeasurementPair {
  const Measurement* older = nullptr;
  const Measurement* newer = nullptr;
};

/// The compile of the same files that the working tree's took the place of, if that was under other flags and
/// toolchain.
const Measurement* replaced_by(const Measurement& newer, const UnitState& old_unit) {
  const Measurement* replaced = nullptr;
  for (const Measurement* m : old_unit.candidates) {
    const bool is_earlier_here = m->time < newer.time && m->checkout == newer.checkout && !m->imported;
    const bool differs = !same_flags_and_toolchain(*m, newer) || !generated_differences(*m, newer).empty();
    if (!is_earlier_here || !differs || m->stage != newer.stage || !share_an_architecture(*m, newer)) continue;
    if (replaced == nullptr || replaced->time < m->time) replaced = m;
  }
  return replaced;
}

class Comparer {
 public:
  Comparer(const TreeView& before, const TreeView& after, const ComparisonContext& context)
      : before_(before), after_(after), context_(context) {}

  Comparison run() {
    result_.unmeasured_before = unmeasured_of(before_);
    result_.unmeasured_after = unmeasured_of(after_);
    Units old_units = units_by_key(before_);
    const Units new_units = units_by_key(after_);
    for (const UnitState& unit : after_.units) {
      if (unit.evidence == Evidence::unmeasured || is_unknown(old_units, unit)) continue;
      const auto partner = old_units.extract({unit.source, unit.variant});
      if (partner && partner.mapped()->evidence != Evidence::unmeasured) {
        add_both(*partner.mapped(), unit);
      } else {
        add_alone(new_side_, unit, after_);
      }
    }
    for (const auto& [key, unit] : old_units) {
      if (unit->evidence != Evidence::unmeasured && !is_unknown(new_units, *unit)) add_alone(old_side_, *unit, before_);
    }
    pair_sides();
    return std::move(result_);
  }

 private:
  MeasurementPair choose(const UnitState& old_unit, const UnitState& new_unit) const {
    const MeasurementPair first{preferred(old_unit, before_.distance), preferred(new_unit, after_.distance)};
    if (context_.are_chosen || old_unit.evidence != Evidence::measured || new_unit.evidence != Evidence::measured)
      return first;
    const bool to_working_tree = !after_.distance;
    const bool same_files = first.older->inputs == first.newer->inputs && first.older->content == first.newer->content;
    if (same_files && to_working_tree && first.older == first.newer) {
      const Measurement* const replaced = replaced_by(*first.newer, old_unit);
      const bool is_old_news = replaced != nullptr && before_.distance && before_.distance(first.newer->head) > 0U;
      return replaced == nullptr || is_old_news ? first : MeasurementPair{replaced, first.newer};
    }
    if (same_flags_and_toolchain(*first.older, *first.newer) ||
        (same_files && share_an_architecture(*first.older, *first.newer)))
      return first;
    Measurements newer{first.newer};
    if (!to_working_tree) newer.insert(newer.end(), new_unit.candidates.begin(), new_unit.candidates.end());
    for (const Measurement* candidate : newer) {
      const auto is_alike = [&](const Measurement* m) { return same_flags_and_toolchain(*m, *candidate); };
      const auto partner = std::ranges::find_if(old_unit.candidates, is_alike);
      if (partner != old_unit.candidates.end()) return {*partner, candidate};
    }
    return first;
  }

  void add_alone(Side& side, const UnitState& unit, const TreeView& tree) const {
    const Measurement& measurement = *preferred(unit, tree.distance);
    side.add(kernels_of(unit, measurement, context_.load), measurement);
  }

  /// Takes out the kernels of architectures that `other` was not built for, and says so.
  static void drop_unbuilt(Kernels& kernels, const Measurement& other, const UnitState& unit,
                           std::vector<Unknown>& unmeasured) {
    const Strings& built = other.architectures.items();
    std::set<std::string> lacking;
    std::erase_if(kernels, [&](const Kernel& kernel) {
      if (built.empty() || std::ranges::count(built, kernel.arch) > 0) return false;
      lacking.insert(kernel.arch);
      return true;
    });
    if (!lacking.empty())
      unmeasured.push_back(entry_for(unit, "it was not built for " + join({lacking.begin(), lacking.end()}, ", "),
                                     UnknownKind::not_compiled));
  }

  void add_both(const UnitState& old_unit, const UnitState& new_unit) {
    const auto [older, newer] = choose(old_unit, new_unit);
    if (older->stage != newer->stage && older->link_flags != newer->link_flags) {
      auto& unmeasured = older->stage == Stage::final ? result_.unmeasured_after : result_.unmeasured_before;
      unmeasured.push_back({new_unit.source, "it was compiled, but its device link was not seen"});
      return;
    }
    Kernels new_kernels = kernels_of(new_unit, *newer, context_.load);
    if (older->kernel_set == newer->kernel_set) {
      // Equal sets can still be launched in other ways, which the caller has looked up for those that it chose.
      Kernels old_kernels = described(context_.are_chosen ? context_.load(*older) : new_kernels, *older,
                                      old_unit.variant, old_unit.evidence == Evidence::assumed);
      for (std::size_t at = 0; at < new_kernels.size(); ++at)
        result_.changes.push_back(
            {ChangeStatus::same, std::move(old_kernels[at]), std::move(new_kernels[at]), Match::symbol, {}});
      return;
    }
    Kernels old_kernels = kernels_of(old_unit, *older, context_.load);
    const bool may_be_deliberate = context_.are_chosen
                                       ? before_.build_config != after_.build_config && older->flags != newer->flags
                                       : older->build_files != newer->build_files;
    if (!may_be_deliberate) {
      drop_unbuilt(new_kernels, *older, new_unit, result_.unmeasured_before);
      drop_unbuilt(old_kernels, *newer, new_unit, result_.unmeasured_after);
    }
    old_side_.add(std::move(old_kernels), *older);
    new_side_.add(std::move(new_kernels), *newer);
  }

  const Cause& cause_of(const KernelPair& pair) {
    const Measurement* const older = old_side_.origins[pair.before];
    const Measurement* const newer = new_side_.origins[pair.after];
    const std::string& arch = new_side_.kernels[pair.after].arch;
    const auto [entry, is_new] = causes_.try_emplace({older, newer, arch});
    if (is_new) entry->second = cause_between(*older, *newer, context_.changed, arch);
    return entry->second;
  }

  void pair_sides() {
    const Pairing pairing = pairing_of(old_side_.kernels, new_side_.kernels, context_.hints);
    std::vector<bool> old_settled(old_side_.kernels.size());
    std::vector<bool> new_settled(new_side_.kernels.size());
    for (const KernelPair& pair : pairing.pairs) {
      old_settled[pair.before] = new_settled[pair.after] = true;
      const Kernel& older = old_side_.kernels[pair.before];
      const Kernel& newer = new_side_.kernels[pair.after];
      if (metrics_differ(older, newer)) {
        result_.changes.push_back({ChangeStatus::changed, older, newer, pair.match, cause_of(pair)});
      } else {
        result_.changes.push_back({ChangeStatus::same, older, newer, pair.match, {}});
      }
    }
    std::set<std::string> undecided_sources;
    for (const std::size_t index : pairing.undecided_before) old_settled[index] = true;
    for (const std::size_t index : pairing.undecided_after) {
      new_settled[index] = true;
      undecided_sources.insert(new_side_.kernels[index].source);
    }
    for (const std::string& source : undecided_sources)
      result_.unmeasured_before.push_back({source, too_many_to_pair, UnknownKind::not_reported});
    for (std::size_t at = 0; at < new_settled.size(); ++at) {
      if (!new_settled[at]) result_.changes.push_back({ChangeStatus::added, {}, new_side_.kernels[at], {}, {}});
    }
    for (std::size_t at = 0; at < old_settled.size(); ++at) {
      if (!old_settled[at]) result_.changes.push_back({ChangeStatus::removed, old_side_.kernels[at], {}, {}, {}});
    }
  }

  const TreeView& before_;
  const TreeView& after_;
  const ComparisonContext& context_;
  Side old_side_;
  Side new_side_;
  std::map<std::tuple<const Measurement*, const Measurement*, std::string>, Cause> causes_;
  Comparison result_;
};

void add_other_architectures(Kernels& kernels, const UnitState& unit, const Measurement& chosen,
                             const KernelLoader& load) {
  std::set<std::string> covered(chosen.architectures.items().begin(), chosen.architectures.items().end());
  for (const Measurement* m : unit.candidates) {
    const auto is_covered = [&](const std::string& arch) { return covered.contains(arch); };
    const bool is_of_this_revision =
        m->build_files == chosen.build_files && m->build_config == chosen.build_config && !m->commit_only;
    if (!is_of_this_revision || std::ranges::all_of(m->architectures.items(), is_covered)) continue;
    for (Kernel& kernel : kernels_of(unit, *m, load)) {
      if (!is_covered(kernel.arch)) kernels.push_back(std::move(kernel));
    }
    covered.insert(m->architectures.items().begin(), m->architectures.items().end());
  }
}

}  // namespace

std::string_view name_of(ChangeStatus status) {
  constexpr std::string_view names[] = {"changed", "added", "removed", "same"};
  return names[static_cast<std::size_t>(status)];
}

std::vector<Unknown> unmeasured_of(const TreeView& tree) {
  std::vector<Unknown> found;
  for (const UnitState& unit : tree.units) {
    if (unit.evidence == Evidence::unmeasured) found.push_back(entry_for(unit, unit.reason, unit.kind));
  }
  return found;
}

Snapshot snapshot_of(const TreeView& tree, const KernelLoader& load) {
  Snapshot snapshot;
  for (const UnitState& unit : tree.units) {
    if (unit.failed_link != nullptr)
      std::ranges::move(kernels_of(unit, *unit.failed_link, load), std::back_inserter(snapshot.kernels));
    if (unit.evidence == Evidence::unmeasured) continue;
    const Measurement& chosen = *preferred(unit, tree.distance);
    std::ranges::move(kernels_of(unit, chosen, load), std::back_inserter(snapshot.kernels));
    if (tree.distance && unit.evidence == Evidence::measured)
      add_other_architectures(snapshot.kernels, unit, chosen, load);
    snapshot.sources.push_back(unit.source);
    if (auto doubt = doubt_about(unit, chosen)) snapshot.unsure.push_back(std::move(*doubt));
  }
  snapshot.unmeasured = unmeasured_of(tree);
  return snapshot;
}

Comparison compare(const TreeView& before, const TreeView& after, const ComparisonContext& context) {
  return Comparer(before, after, context).run();
}

}  // namespace regblame::analysis
