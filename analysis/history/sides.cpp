#include "analysis/history/sides.hpp"

#include <algorithm>

#include "model/target.hpp"
#include "targets/registry.hpp"

namespace regblame::analysis {
namespace {

std::set<std::string> architectures_of(const Snapshot& side) {
  std::set<std::string> found;
  for (const Kernel& kernel : side.kernels) found.insert(kernel.arch);
  return found;
}

/// Takes from `side` what `other` has no metrics for, and adds that to the other's unmeasured.
void keep_comparable(Snapshot& side, Snapshot& other, bool by_architecture) {
  std::set<std::string> known(other.sources.begin(), other.sources.end());
  std::set<std::string> listed;
  std::map<std::string, std::set<std::string>> built_for;
  for (const Kernel& kernel : other.kernels) built_for[kernel.source].insert(kernel.arch);
  for (const Unknown& unit : other.unmeasured) {
    known.erase(unit.source);
    listed.insert(unit.source);
  }
  std::erase_if(side.kernels, [&](const Kernel& kernel) {
    const bool has_source = known.contains(kernel.source);
    const bool has_arch =
        !by_architecture || !built_for.contains(kernel.source) || built_for[kernel.source].contains(kernel.arch);
    if (!has_source && listed.insert(kernel.source).second)
      other.unmeasured.push_back({kernel.source, "it was not compiled there"});
    if (has_source && !has_arch && listed.insert(kernel.source + " " + kernel.arch).second)
      other.unmeasured.push_back({kernel.source, "it was not built for " + kernel.arch, UnknownKind::not_needed});
    return !has_source || !has_arch;
  });
}

Kernels for_pairing(Kernels kernels, bool by_architecture) {
  for (Kernel& kernel : kernels) kernel.arch = by_architecture ? kernel.arch : "";
  return kernels;
}

const Measurement& measurement_of(const Kernel& kernel, const Snapshot& side) {
  const auto found = std::ranges::find(side.measurements, kernel.measurement, &Measurement::identity);
  if (found == side.measurements.end()) throw std::runtime_error("the history changed meanwhile; ask again");
  return *found;
}

/// The causes between units, each worked out once.
class Causes {
 public:
  Causes(const Snapshot& before, const Snapshot& after) : before_(before), after_(after) {}

  const Cause& of(const Kernel& older, const Kernel& newer) {
    const auto [entry, is_new] = known_.try_emplace({older.measurement, newer.measurement, newer.arch});
    if (!is_new) return entry->second;
    Cause& cause = entry->second = cause_between(measurement_of(older, before_), measurement_of(newer, after_), {},
                                                 older.arch == newer.arch ? newer.arch : "");
    const bool nothing_differs = !cause.has_flags() && cause.toolchain_after.empty() && cause.generated.items().empty();
    if (nothing_differs) cause.kind.reset();
    return cause;
  }

  Cause usual() const {
    std::map<std::string, std::pair<std::size_t, const Cause*>> counts;
    for (const auto& [key, cause] : known_) {
      auto& [count, example] =
          counts[join(cause.flags_removed, " ") + "\n" + join(cause.flags_added, " ") + cause.toolchain_after];
      ++count;
      example = &cause;
    }
    if (counts.empty()) return {};
    return *std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second.first; })->second.second;
  }

 private:
  const Snapshot& before_;
  const Snapshot& after_;
  std::map<std::tuple<Digest, Digest, std::string>, Cause> known_;
};

}  // namespace

Comparison compare_sides(Snapshot before, Snapshot after, const PairingHints& hints) {
  const std::set<std::string> older = architectures_of(before);
  const std::set<std::string> newer = architectures_of(after);
  const bool by_architecture = older.size() != 1 || newer.size() != 1 || older == newer;
  const bool has_both = !older.empty() && !newer.empty();
  if (has_both && by_architecture && std::ranges::find_first_of(older, newer) == older.end()) {
    throw std::runtime_error("the two sides have no architecture in common; name one for each, as BUILD@" +
                             *older.begin());
  }
  if (!by_architecture && &targets::target_of(before.kernels.front()) != &targets::target_of(after.kernels.front())) {
    throw std::runtime_error("the measurement of " + *older.begin() + " and " + *newer.begin() +
                             " do not compare; 'regblame show' has both");
  }
  keep_comparable(before, after, by_architecture);
  keep_comparable(after, before, by_architecture);

  Comparison result;
  result.build = after.build;
  Causes causes(before, after);
  const Pairing pairing =
      pairing_of(for_pairing(before.kernels, by_architecture), for_pairing(after.kernels, by_architecture), hints);
  std::set<std::size_t> old_settled(pairing.undecided_before.begin(), pairing.undecided_before.end());
  std::set<std::size_t> new_settled(pairing.undecided_after.begin(), pairing.undecided_after.end());
  if (!new_settled.empty())
    before.unmeasured.push_back(
        {after.kernels[*new_settled.begin()].source, too_many_to_pair, UnknownKind::not_reported});
  for (const KernelPair& pair : pairing.pairs) {
    const Kernel& one = before.kernels[pair.before];
    const Kernel& other = after.kernels[pair.after];
    if (pair.match == Match::renamed) continue;  // in one revision, an #if has chosen another kernel
    const Cause& cause = causes.of(one, other);
    const bool differs = metrics_differ(one, other);
    // Two builds name their outputs as they like.
    const Match match = pair.match == Match::moved && one.source == other.source ? Match::symbol : pair.match;
    result.changes.push_back(
        {differs ? ChangeStatus::changed : ChangeStatus::same, one, other, match, differs ? cause : Cause{}});
    old_settled.insert(pair.before);
    new_settled.insert(pair.after);
  }
  for (std::size_t at = 0; at < after.kernels.size(); ++at) {
    if (!new_settled.contains(at)) result.changes.push_back({ChangeStatus::added, {}, after.kernels[at], {}, {}});
  }
  for (std::size_t at = 0; at < before.kernels.size(); ++at) {
    if (!old_settled.contains(at)) result.changes.push_back({ChangeStatus::removed, before.kernels[at], {}, {}, {}});
  }
  result.compared = result.changes.size();
  result.usual_cause = causes.usual();
  result.unmeasured_before = std::move(before.unmeasured);
  result.unmeasured_after = std::move(after.unmeasured);
  return result;
}

void drop_unchanged(Comparison& comparison) {
  std::erase_if(comparison.changes, [](const Change& change) { return change.status == ChangeStatus::same; });
}

}  // namespace regblame::analysis
