#include "core/history/comparison.hpp"

#include <algorithm>

namespace regblame::core {
namespace {

using UnitKey = std::pair<std::string, std::string>;

/// The kernels of one side of a comparison, each with the measurement that it came from.
struct Side {
  Kernels kernels;
  Measurements origins;

  void add(const UnitState& unit, const Measurement& measurement, const KernelLoader& load) {
    for (Kernel& kernel : described(load(measurement), measurement, unit.variant, unit.standing == Standing::assumed)) {
      kernels.push_back(std::move(kernel));
      origins.push_back(&measurement);
    }
  }
};

std::map<UnitKey, const UnitState*> units_by_key(const TreeView& tree) {
  std::map<UnitKey, const UnitState*> units;
  for (const UnitState& unit : tree.units) units.emplace(UnitKey(unit.source, unit.variant), &unit);
  return units;
}

bool is_unmeasured(const std::map<UnitKey, const UnitState*>& units, const UnitState& unit) {
  return std::ranges::any_of(std::initializer_list<std::string>{unit.variant, ""}, [&](const std::string& variant) {
    const auto found = units.find({unit.source, variant});
    return found != units.end() && found->second->standing == Standing::unmeasured;
  });
}

/// Keeps as much of the two preferred measurements as equal settings allow.
void align_settings(const UnitState& old_unit, const Measurement*& before, const UnitState& new_unit,
                    const Measurement*& after) {
  if (same_settings(*before, *after) || old_unit.standing != Standing::measured ||
      new_unit.standing != Standing::measured)
    return;
  Measurements newer{after};
  newer.insert(newer.end(), new_unit.candidates.begin(), new_unit.candidates.end());
  for (const Measurement* candidate : newer) {
    const auto partner =
        std::ranges::find_if(old_unit.candidates, [&](const Measurement* m) { return same_settings(*m, *candidate); });
    if (partner == old_unit.candidates.end()) continue;
    before = *partner;
    after = candidate;
    return;
  }
}

}  // namespace

std::string_view name_of(ChangeStatus status) {
  constexpr std::string_view names[] = {"changed", "added", "removed", "same"};
  return names[static_cast<std::size_t>(status)];
}

std::vector<Unmeasured> unmeasured_of(const TreeView& tree) {
  std::vector<Unmeasured> found;
  for (const UnitState& unit : tree.units) {
    if (unit.standing != Standing::unmeasured) continue;
    found.push_back({unit.source, unit.variant.empty() ? unit.reason : "as " + unit.variant + ": " + unit.reason});
  }
  return found;
}

Snapshot snapshot_of(const TreeView& tree, const KernelLoader& load) {
  Snapshot snapshot;
  Side side;
  for (const UnitState& unit : tree.units) {
    if (unit.standing == Standing::unmeasured) continue;
    side.add(unit, *preferred(unit, tree.distance), load);
    snapshot.sources.push_back(unit.source);
  }
  snapshot.kernels = std::move(side.kernels);
  snapshot.unmeasured = unmeasured_of(tree);
  return snapshot;
}

Comparison compare(const TreeView& before, const TreeView& after, const Strings& changed, const KernelLoader& load,
                   const PairingHints& hints) {
  Comparison comparison{"", {}, unmeasured_of(before), unmeasured_of(after)};
  auto old_units = units_by_key(before);
  const auto new_units = units_by_key(after);
  Side old_side;
  Side new_side;
  for (const UnitState& unit : after.units) {
    if (unit.standing == Standing::unmeasured || is_unmeasured(old_units, unit)) continue;
    const Measurement* newer = preferred(unit, after.distance);
    if (const auto partner = old_units.extract({unit.source, unit.variant})) {
      const UnitState& old_unit = *partner.mapped();
      const Measurement* older = preferred(old_unit, before.distance);
      align_settings(old_unit, older, unit, newer);
      if (older->stage != newer->stage && (older->link_flags != newer->link_flags)) {
        (older->stage == Stage::final ? comparison.unmeasured_after : comparison.unmeasured_before)
            .push_back({unit.source, "it was compiled, but its device link was not seen"});
        continue;
      }
      if (older->kernel_set == newer->kernel_set) {
        for (const Kernel& kernel : described(load(*newer), *newer, unit.variant, unit.standing == Standing::assumed)) {
          Kernel old =
              std::move(described({kernel}, *older, unit.variant, old_unit.standing == Standing::assumed).front());
          comparison.changes.push_back({ChangeStatus::same, std::move(old), kernel, Match::symbol, {}});
        }
        continue;
      }
      old_side.add(old_unit, *older, load);
    }
    new_side.add(unit, *newer, load);
  }
  for (const auto& [key, unit] : old_units) {
    if (unit->standing != Standing::unmeasured && !is_unmeasured(new_units, *unit))
      old_side.add(*unit, *preferred(*unit, before.distance), load);
  }

  std::vector<bool> old_paired(old_side.kernels.size());
  std::vector<bool> new_paired(new_side.kernels.size());
  for (const KernelPair& pair : pair_kernels(old_side.kernels, new_side.kernels, hints)) {
    old_paired[pair.before] = new_paired[pair.after] = true;
    const Kernel& older = old_side.kernels[pair.before];
    const Kernel& newer = new_side.kernels[pair.after];
    if (figures_differ(older, newer)) {
      comparison.changes.push_back(
          {ChangeStatus::changed, older, newer, pair.match,
           cause_between(*old_side.origins[pair.before], *new_side.origins[pair.after], changed, newer.arch)});
    } else {
      comparison.changes.push_back({ChangeStatus::same, older, newer, pair.match, {}});
    }
  }
  for (std::size_t at = 0; at < new_paired.size(); ++at) {
    if (!new_paired[at]) comparison.changes.push_back({ChangeStatus::added, {}, new_side.kernels[at], {}, {}});
  }
  for (std::size_t at = 0; at < old_paired.size(); ++at) {
    if (!old_paired[at]) comparison.changes.push_back({ChangeStatus::removed, old_side.kernels[at], {}, {}, {}});
  }
  return comparison;
}

}  // namespace regblame::core
