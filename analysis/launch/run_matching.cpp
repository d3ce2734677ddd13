#include "analysis/launch/run_matching.hpp"

#include <algorithm>
#include <set>

#include "analysis/names/name.hpp"

namespace regblame::analysis {
namespace {

bool is_same_compile(const Measurement& one, const Measurement& other) {
  return one.source == other.source && one.content == other.content && same_flags_and_toolchain(one, other) &&
         outcome_of_build_config(one) == outcome_of_build_config(other);
}

/// Launches are the same on every architecture, so one is used for all.
Kernels of_one_architecture(Kernels kernels) {
  const std::string arch = kernels.empty() ? "" : kernels.front().arch;
  std::erase_if(kernels, [&](const Kernel& kernel) { return kernel.arch != arch; });
  for (Kernel& kernel : kernels) kernel.arch.clear();
  return kernels;
}

}  // namespace

RunMatcher::RunMatcher(const std::vector<Run>& runs, Lookup lookup, PairingHints hints)
    : runs_(runs), lookup_(std::move(lookup)), hints_(std::move(hints)) {}

const std::string& RunMatcher::signature_of(const std::string& symbol) {
  const auto [entry, is_new] = signatures_.try_emplace(symbol);
  if (is_new) entry->second = parse_name(symbol).signature;
  return entry->second;
}

const std::map<std::string, std::string>& RunMatcher::forebears(const Measurement& former, const Measurement& unit,
                                                                const Kernels& kernels) {
  const auto [entry, is_new] = forebears_.try_emplace({former.identity, unit.identity});
  if (!is_new) return entry->second;
  const Kernels older = of_one_architecture(lookup_.kernels(former));
  const Kernels newer = of_one_architecture(kernels);
  for (const KernelPair& pair : pair_kernels(older, newer, hints_)) {
    // Another instance of a template is launched in its own way.
    const KernelName before = parse_name(older[pair.before].symbol);
    const KernelName after = parse_name(newer[pair.after].symbol);
    const bool is_other_instance =
        pair.match == Match::template_arguments && before.arguments.size() == after.arguments.size();
    if (!is_other_instance) entry->second[after.signature] = before.signature;
  }
  return entry->second;
}

void RunMatcher::add_sightings(Sightings& sightings, const Run& run, const Measurement& unit, const Kernels& kernels) {
  const auto [launched, is_new] = by_signature_.try_emplace(&run);
  for (const RunKernel& kernel : is_new ? std::span(run.kernels) : std::span<const RunKernel>())
    launched->second.emplace(signature_of(kernel.symbol), &kernel);
  const Measurement* former = nullptr;
  for (const Digest& identity : run.tied_to) {
    const Measurement* const tied = lookup_.measurement(identity);
    if (tied != nullptr && tied->source == unit.source && (former == nullptr || tied->output == unit.output))
      former = tied;
  }
  if (former == nullptr && !run.tied_to.empty()) return;  // its kernels were those of other files
  const bool is_same = former != nullptr && is_same_compile(*former, unit);
  const bool is_of_this_compile = is_same && std::ranges::count(run.made_with, former->identity) > 0;
  std::map<std::string, std::vector<const Kernel*>> by_symbol;
  for (const Kernel& kernel : kernels) by_symbol[kernel.symbol].push_back(&kernel);
  for (const auto& [symbol, on_each_architecture] : by_symbol) {
    const Kernel* const for_gpu = kernel_for_gpu(on_each_architecture, run.arch);
    const Kernel& kernel = for_gpu != nullptr ? *for_gpu : *on_each_architecture.front();
    std::string signature = signature_of(kernel.symbol);
    if (former != nullptr && !is_same) {
      const std::map<std::string, std::string>& older = forebears(*former, unit, kernels);
      // A lambda's number may have gone to another.
      if (!older.contains(signature) && contains(signature, "{lambda")) continue;
      if (older.contains(signature)) signature = older.at(signature);
    }
    const auto [first, end] = launched->second.equal_range(signature);
    const bool has_namesakes = first != end && std::next(first) != end;
    for (auto entry = first; entry != end; ++entry) {
      const bool may_be_another = is_of_this_compile || (has_namesakes && entry->second->symbol != kernel.symbol);
      if (may_be_another && !could_have_run(kernel, *entry->second)) continue;
      sightings[kernel.symbol].push_back({&run, entry->second, former, is_of_this_compile});
    }
  }
}

std::map<std::string, InRun> RunMatcher::launches_in(const Measurement& unit, const Kernels& kernels) {
  Sightings sightings;
  for (const Run& run : runs_) add_sightings(sightings, run, unit, kernels);
  std::map<std::string, InRun> found;
  for (const auto& [symbol, all] : sightings) {
    const Sighting best =
        std::ranges::max(all, {}, [](const Sighting& one) { return std::pair(one.is_of_this_compile, one.run->time); });
    InRun& in_run =
        found[symbol] = {.launches = {}, .gpu = best.run->gpu, .is_of_this_compile = best.is_of_this_compile};
    std::set<const Run*> counted;
    for (const Sighting& one : all) {
      const bool is_alike = one.run->gpu == best.run->gpu && one.is_of_this_compile == best.is_of_this_compile &&
                            (one.measurement == best.measurement || one.is_of_this_compile);
      if (!is_alike) continue;
      for (const Launch& launch : one.kernel->launches) add_launch(in_run.launches, launch);
      if (counted.insert(one.run).second) in_run.all_nanoseconds += nanoseconds_of(*one.run);
    }
  }
  return found;
}

void tie(Run& run, const Kernels& kernels, const std::function<const Measurement*(const Digest&)>& measurement_of) {
  std::multimap<std::string, const RunKernel*> launched;
  for (const RunKernel& kernel : run.kernels) launched.emplace(parse_name(kernel.symbol).signature, &kernel);
  std::map<std::pair<Digest, std::string>, std::vector<const Kernel*>> held;
  for (const Kernel& kernel : kernels) {
    std::string signature = parse_name(kernel.symbol).signature;
    if (launched.contains(signature)) held[{kernel.measurement, std::move(signature)}].push_back(&kernel);
  }
  // By signature, the units whose kernel of that name can be the one that ran.
  std::map<std::string, std::set<Digest>> fitting;
  std::map<std::string, std::set<std::string>> fitting_sources;
  for (const auto& [key, on_each_architecture] : held) {
    const Kernel* const own = kernel_for_gpu(on_each_architecture, run.arch);
    const auto [first, end] = launched.equal_range(key.second);
    if (own == nullptr ||
        std::none_of(first, end, [&](const auto& entry) { return could_have_run(*own, *entry.second); }))
      continue;
    fitting[key.second].insert(key.first);
    fitting_sources[key.second].insert(own->source);
  }
  std::map<Digest, bool> is_made_with;
  for (const auto& [key, on_each_architecture] : held) {
    const auto& [identity, signature] = key;
    const bool fits = fitting[signature].contains(identity);
    if (!fits && !fitting[signature].empty()) continue;  // another file's kernel of that name ran
    // An instance of a template is the same kernel in every unit.
    const bool is_ambiguous =
        fitting_sources[signature].size() > 1 && parse_name(on_each_architecture.front()->symbol).arguments.empty();
    const Measurement* const m = measurement_of(identity);
    bool& is_sure = is_made_with.try_emplace(identity, m != nullptr && m->time <= run.time).first->second;
    is_sure = is_sure && fits && !is_ambiguous;
  }
  for (const auto& [identity, is_sure] : is_made_with) {
    run.tied_to.push_back(identity);
    if (is_sure) run.made_with.push_back(identity);
  }
}

}  // namespace regblame::analysis
