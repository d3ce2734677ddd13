#include "analysis/gate/manifest.hpp"

#include <algorithm>

#include "analysis/history/comparison.hpp"

namespace regblame::analysis {
namespace {

const Measurement& measurement_of(const ManifestUnit& unit) {
  return unit.record.measurement;
}

/// Of two records of one unit, the greater counts.
std::tuple<bool, bool, std::int64_t, std::int64_t> rank_of(const Record& record) {
  std::int64_t registers = 0;
  std::int64_t stack = 0;
  for (const Kernel& kernel : record.kernels) {
    registers += kernel[metric::registers].value_or(0);
    stack += kernel[metric::stack_bytes].value_or(0);
  }
  return {record.measurement.stage == Stage::final, !record.measurement.problem.empty(), registers, stack};
}

/// A compile that was tried again has its later outcome. A generated source that fails is a test of the compiler.
void drop_settled_failures(std::vector<Record>& records) {
  std::map<std::pair<std::string, std::string>, std::int64_t> last;
  for (const Record& record : records)
    last[{record.measurement.source, record.measurement.output}] = record.measurement.time;
  std::erase_if(records, [&](const Record& record) {
    const Measurement& m = record.measurement;
    if (m.problem == compile_failed && m.inputs.items().empty()) return true;
    return m.content == unmatchable && m.time < last[{m.source, m.output}];
  });
}

void set_variant(ManifestUnit& unit, const std::string& variant) {
  unit.variant = variant;
  for (Kernel& kernel : unit.record.kernels) kernel.variant = variant;
}

void name_by_output(Manifest& manifest, const std::set<std::string>& sources) {
  std::map<std::pair<std::string, std::string>, int> uses;
  for (ManifestUnit& unit : manifest.units) {
    const Measurement& m = measurement_of(unit);
    if (!sources.contains(m.source)) continue;
    const int use = ++uses[{m.source, m.output}];
    set_variant(unit, use == 1 ? m.output : m.output + " (" + std::to_string(use) + ")");
  }
}

TreeView view_of(const Manifest& manifest, std::map<const Measurement*, const Kernels*>& kernels) {
  TreeView view;
  for (const ManifestUnit& unit : manifest.units) {
    const Measurement& m = measurement_of(unit);
    view.units.push_back(
        {.source = m.source, .variant = unit.variant, .evidence = Evidence::measured, .candidates = {&m}});
    view.build_config += m.flags.digest();
    kernels[&m] = &unit.record.kernels;
  }
  for (const Unknown& unit : manifest.unmeasured)
    view.units.push_back({.source = unit.source, .variant = unit.variant, .reason = unit.reason, .kind = unit.kind});
  return view;
}

}  // namespace

std::string reads_other_checkout(const std::string& file) {
  return "its build reads " + file + " from your checkout, and not from the scratch one; use a relative path";
}

Manifest manifest_of(std::vector<Record> records) {
  drop_settled_failures(records);
  std::map<std::pair<std::string, Digest>, Record> best;
  std::set<std::string> ptx_sources;
  for (Record& record : records) {
    const Measurement& m = record.measurement;
    if (m.made == Made::ptx) {
      ptx_sources.insert(m.source);
      continue;
    }
    const auto [entry, is_new] = best.try_emplace({m.source, m.flags.digest()}, record);
    const Record& rival = entry->second;
    const bool wins_tie = rank_of(record) == rank_of(rival) && m.output < rival.measurement.output;
    if (rank_of(record) > rank_of(rival) || wins_tie) entry->second = std::move(record);
  }
  Manifest manifest;
  for (auto& [key, record] : best) {
    const Measurement& m = record.measurement;
    ptx_sources.erase(m.source);
    if (m.problem.empty()) {
      manifest.units.push_back({"", std::move(record)});
    } else {
      manifest.unmeasured.push_back({m.source, m.problem, UnknownKind::not_reported});
    }
  }
  for (const std::string& source : ptx_sources)
    manifest.unmeasured.push_back(
        {source, "it is compiled to PTX, which has no register counts", UnknownKind::not_needed});
  return manifest;
}

void name_variants(Manifest& base, Manifest& head, std::set<std::string> also) {
  for (const Manifest* side : {&base, &head}) {
    std::set<std::string> seen;
    for (const ManifestUnit& unit : side->units) {
      if (!seen.insert(measurement_of(unit).source).second) also.insert(measurement_of(unit).source);
    }
  }
  name_by_output(base, also);
  name_by_output(head, also);

  // A renamed target gives a unit another output.
  std::set<std::pair<std::string, std::string>> in_base;
  for (const ManifestUnit& unit : base.units) in_base.emplace(measurement_of(unit).source, unit.variant);
  std::map<std::pair<std::string, Digest>, std::string> new_in_head;
  for (const ManifestUnit& unit : head.units) {
    const Measurement& m = measurement_of(unit);
    if (in_base.erase({m.source, unit.variant}) == 0) new_in_head[{m.source, m.flags.digest()}] = unit.variant;
  }
  for (ManifestUnit& unit : base.units) {
    const Measurement& m = measurement_of(unit);
    const auto successor = new_in_head.find({m.source, m.flags.digest()});
    if (successor != new_in_head.end() && in_base.contains({m.source, unit.variant}))
      set_variant(unit, successor->second);
  }
}

std::size_t drop_unchanged(Manifest& base, Manifest& head) {
  const auto key_of_unit = [](const ManifestUnit& unit) {
    return std::tuple(compile_key(measurement_of(unit)), measurement_of(unit).kernel_set, unit.variant);
  };
  std::set<std::tuple<Digest, std::int64_t, std::string>> only_in_base;
  for (const ManifestUnit& unit : base.units) only_in_base.insert(key_of_unit(unit));
  std::size_t kernels = 0;
  std::erase_if(head.units, [&](const ManifestUnit& unit) {
    if (only_in_base.erase(key_of_unit(unit)) == 0) return false;
    kernels += unit.record.kernels.size();
    return true;
  });
  std::erase_if(base.units, [&](const ManifestUnit& unit) { return !only_in_base.contains(key_of_unit(unit)); });
  return kernels;
}

bool lacks_a_link(const Manifest& manifest) {
  return std::ranges::any_of(manifest.units,
                             [](const ManifestUnit& unit) { return measurement_of(unit).stage == Stage::before_link; });
}

Kernels kernels_in(const Manifest& manifest) {
  Kernels kernels;
  for (const ManifestUnit& unit : manifest.units) std::ranges::copy(unit.record.kernels, std::back_inserter(kernels));
  return kernels;
}

Snapshot snapshot_of(const Manifest& manifest) {
  Snapshot snapshot;
  snapshot.kernels = kernels_in(manifest);
  snapshot.unmeasured = manifest.unmeasured;
  for (const ManifestUnit& unit : manifest.units) snapshot.sources.push_back(measurement_of(unit).source);
  return snapshot;
}

Comparison compare_manifests(const Manifest& base, const Manifest& head, Strings changed, PairingHints hints) {
  std::map<const Measurement*, const Kernels*> kernels;
  const TreeView before = view_of(base, kernels);
  const TreeView after = view_of(head, kernels);
  return compare(before, after,
                 {.changed = std::move(changed),
                  .load = [&](const Measurement& m) { return *kernels.at(&m); },
                  .hints = std::move(hints),
                  .are_chosen = true});
}

}  // namespace regblame::analysis
