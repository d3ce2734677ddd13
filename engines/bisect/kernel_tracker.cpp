#include "engines/bisect/kernel_tracker.hpp"

#include <algorithm>

namespace regblame::engines {

KernelTracker::KernelTracker(replay::Evaluator& evaluator, std::string arch, std::vector<analysis::PairRule> rules)
    : evaluator_(evaluator), variation_{.arch = std::move(arch)}, hints_{.rules = std::move(rules)} {
  add_files(evaluator.unit().measurement.inputs.items());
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

replay::Evaluation KernelTracker::evaluate(const replay::Version& version, const std::string& what) {
  replay::Evaluation evaluation = evaluator_.evaluate(version, variation_, what);
  if (!version.is_reduced)
    add_files(evaluation.trial.files);  // or the same version would next be reduced to another text
  return evaluation;
}

std::optional<Kernel> KernelTracker::find(const Kernels& kernels) {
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

}  // namespace regblame::engines
