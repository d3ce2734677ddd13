#include "engines/bisect/reduction.hpp"

#include <algorithm>

#include "analysis/names/name.hpp"

namespace regblame::engines {
namespace {

/// The kernel of `ends`, and those of its companions that can share a reduced source with it.
std::vector<ChangedKernel> kept_together(const Ends& ends, const std::vector<ChangedKernel>& companions) {
  const auto name_of = [](const Kernel& kernel) { return analysis::parse_name(kernel.symbol); };
  const auto is_this_change = [&](const ChangedKernel& other) {
    return name_of(other.before).signature == name_of(ends.before).signature &&
           name_of(other.after).signature == name_of(ends.after).signature;
  };
  if (std::ranges::none_of(companions, is_this_change)) return {{ends.before, ends.after}};
  std::vector<ChangedKernel> kept;
  for (const ChangedKernel& other : companions) {
    const bool keep_their_names = name_of(other.before).readable == name_of(other.after).readable &&
                                  name_of(ends.before).readable == name_of(ends.after).readable;
    const bool can_share = keep_their_names && name_of(other.after).base == name_of(ends.after).base &&
                           analysis::can_be_named(other.after.symbol);
    if (can_share || is_this_change(other)) kept.push_back(other);
  }
  return kept;
}

std::vector<replay::ReductionInput> inputs_of(const SearchedUnit& unit, const Reduction& reduction, const Ends& ends) {
  Kernels older;
  Kernels newer;
  for (const ChangedKernel& kept : kept_together(ends, reduction.companions)) {
    older.push_back(kept.before);
    newer.push_back(kept.after);
  }
  return {replay::reduction_input(unit.evaluator, ends.good, unit.tracker.files(), older),
          replay::reduction_input(unit.evaluator, ends.bad, unit.tracker.files(), newer)};
}

}  // namespace

Reduction reduced_between(const SearchedUnit& unit, Reduction reduction, const Ends& recorded) {
  reduction.recorded = recorded;
  reduction.recorded_inputs = inputs_of(unit, reduction, recorded);
  return reduction;
}

std::optional<Ends> reduced_ends(const SearchedUnit& unit, const Reduction& reduction, const Ends& ends) {
  if (!replay::can_reduce(unit.evaluator, ends.before) || !replay::can_reduce(unit.evaluator, ends.after))
    return std::nullopt;
  std::vector<replay::ReductionInput> inputs = inputs_of(unit, reduction, ends);
  std::ranges::copy(reduction.recorded_inputs, std::back_inserter(inputs));
  std::vector<replay::Version> reduced = replay::reduce_together(inputs);
  reduced.resize(2);
  const auto compiled = unit.evaluator.evaluate_all(reduced, unit.tracker.variation(), "the reduced source");
  if (!replay::has_metrics_of(compiled[0].kernels, ends.before) ||
      !replay::has_metrics_of(compiled[1].kernels, ends.after))
    return std::nullopt;
  return Ends{.good = reduced[0], .bad = reduced[1], .before = ends.before, .after = ends.after};
}

std::optional<Kernel> find_in_reduced(const Kernels& kernels, const Ends& ends) {
  for (const Kernel* wanted : {&ends.after, &ends.before}) {
    if (const Kernel* const found = analysis::KernelFinder(kernels).find_by_name(*wanted)) return *found;
  }
  return std::nullopt;
}

std::optional<Kernel> kernel_in(const SearchedUnit& unit, const Reduction& reduction, const replay::Version& version,
                                const std::string& what) {
  if (reduction.recorded) {
    std::vector<replay::ReductionInput> inputs = reduction.recorded_inputs;
    replay::ReductionInput own =
        replay::reduction_input(unit.evaluator, version, unit.tracker.files(), inputs.back().kernels);
    if (own.texts == inputs.front().texts) own.kernels = inputs.front().kernels;
    inputs.push_back(std::move(own));
    const replay::Version reduced = replay::reduce_together(inputs).back();
    if (auto kernel = find_in_reduced(unit.tracker.evaluate(reduced, what).kernels, *reduction.recorded)) return kernel;
  }
  return unit.tracker.find(unit.tracker.evaluate(version, what).kernels);
}

}  // namespace regblame::engines
