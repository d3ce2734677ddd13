#include "engines/bisect/kernel_tracker.hpp"

#include <algorithm>

#include "analysis/names/name.hpp"

namespace regblame::engines {

KernelTracker::KernelTracker(replay::Trials& trials, std::vector<analysis::PairRule> rules)
    : trials_(trials), hints_{.rules = std::move(rules)} {
  add_files(trials.compiler().unit().measurement.inputs.items());
}

std::optional<Kernel> KernelTracker::begin(const Kernels& kernels, const Kernel& wanted) {
  forms_.clear();
  return add_form(kernels, wanted);
}

std::optional<Kernel> KernelTracker::add_form(const Kernels& kernels, const Kernel& wanted) {
  const Kernel* const found = analysis::KernelFinder(kernels).find(wanted);
  if (found == nullptr) return std::nullopt;
  forms_.push_back({kernels, static_cast<std::size_t>(found - kernels.data())});
  return *found;
}

Kernels KernelTracker::kernels_in(const replay::Version& version, const std::string& what) {
  const Trial& trial = trials_.of(version, what);
  if (!version.is_reduced) add_files(trial.files);  // or the next cut of the same version would be another
  const ReplayableUnit& unit = trials_.compiler().unit();
  Kernels kernels = analysis::described(trial.kernels, unit.measurement, unit.variant, false);
  for (Kernel& kernel : kernels) kernel.source = trials_.compiler().source();
  return kernels;
}

std::optional<Kernel> KernelTracker::in_whole(const replay::Version& version, const std::string& what) {
  const Kernels kernels = kernels_in(version, what);
  for (std::size_t at = 0; at < forms_.size(); ++at) {
    for (const analysis::KernelPair& pair : analysis::pair_kernels(kernels, forms_[at].kernels, hints_)) {
      if (pair.after != forms_[at].index) continue;
      // Under each name that it had, it can be recognised from there too.
      const auto same_name = [&](const Form& form) {
        return form.kernels[form.index].symbol == kernels[pair.before].symbol;
      };
      if (std::ranges::none_of(forms_, same_name)) forms_.push_back({kernels, pair.before});
      return kernels[pair.before];
    }
  }
  return std::nullopt;
}

std::optional<Kernel> KernelTracker::in_cut(const replay::Version& cut, const Ends& ends, const std::string& what) {
  const Kernels kernels = kernels_in(cut, what);
  for (const Kernel* wanted : {&ends.after, &ends.before}) {
    if (const Kernel* const found = analysis::KernelFinder(kernels).find_by_name(*wanted)) return *found;
  }
  return std::nullopt;
}

std::vector<replay::Uncut> KernelTracker::read_ends(const Ends& ends) {
  Kernels older{ends.before};
  Kernels newer{ends.after};
  const auto name_of = [](const Kernel& kernel) { return analysis::parse_name(kernel.symbol); };
  const auto is_this_change = [&](const std::pair<Kernel, Kernel>& pair) {
    return name_of(pair.first).signature == name_of(ends.before).signature &&
           name_of(pair.second).signature == name_of(ends.after).signature;
  };
  if (std::ranges::any_of(companions_, is_this_change)) {
    older.clear();
    newer.clear();
    for (const auto& pair : companions_) {
      const bool keeps_its_name = name_of(pair.first).readable == name_of(pair.second).readable;
      const bool can_share = keeps_its_name && name_of(ends.before).readable == name_of(ends.after).readable &&
                             name_of(pair.second).base == name_of(ends.after).base &&
                             analysis::can_be_named(pair.second.symbol);
      if (!can_share && !is_this_change(pair)) continue;
      older.push_back(pair.first);
      newer.push_back(pair.second);
    }
  }
  std::vector<replay::Uncut> both;
  trials_.show(ends.good);
  both.push_back(replay::read_uncut(trials_.compiler(), ends.good, files_, older));
  trials_.show(ends.bad);
  both.push_back(replay::read_uncut(trials_.compiler(), ends.bad, files_, newer));
  return both;
}

std::optional<Ends> KernelTracker::cut(const Ends& ends) {
  if (!replay::can_cut(trials_.compiler(), ends.before) || !replay::can_cut(trials_.compiler(), ends.after))
    return std::nullopt;
  std::vector<replay::Uncut> all = read_ends(ends);
  all.insert(all.end(), outer_ends_.begin(), outer_ends_.end());
  std::vector<replay::Version> cuts = replay::cut_together(trials_.compiler(), all);
  cuts.resize(2);
  const std::string what = "the unit, cut down to the kernel";
  trials_.make_ready(cuts, what);
  if (!replay::has_metrics_of(trials_.of(cuts[0], what).kernels, ends.before)) return std::nullopt;
  if (!replay::has_metrics_of(trials_.of(cuts[1], what).kernels, ends.after)) return std::nullopt;
  return Ends{.good = cuts[0], .bad = cuts[1], .before = ends.before, .after = ends.after};
}

void KernelTracker::cut_like(const std::optional<Ends>& ends) {
  outer_ends_ = ends ? read_ends(*ends) : std::vector<replay::Uncut>{};
}

replay::Version KernelTracker::cut_between(const replay::Version& version) {
  std::vector<replay::Uncut> all = outer_ends_;
  trials_.show(version);
  replay::Uncut own = replay::read_uncut(trials_.compiler(), version, files_, all.back().kernels);
  if (own.texts == all.front().texts) own.kernels = all.front().kernels;
  all.push_back(std::move(own));
  return replay::cut_together(trials_.compiler(), all).back();
}

}  // namespace regblame::engines
