#pragma once
// Finds one kernel in any version of its unit, whatever it is called there.

#include "replay/evaluator.hpp"

namespace regblame::engines {

/// Two versions, and the kernel in each.
struct Ends {
  replay::Version good;
  replay::Version bad;
  Kernel before{};
  Kernel after{};
};

/// For one unit and architecture.
class KernelTracker {
 public:
  KernelTracker(replay::Evaluator& evaluator, std::string arch, std::vector<analysis::PairRule> rules);

  const replay::Variation& variation() const { return variation_; }
  const analysis::PairingHints& hints() const { return hints_; }
  /// Every file that the unit is known to read in any version.
  const std::set<std::string>& files() const { return files_; }
  void add_files(const Strings& files) { files_.insert(files.begin(), files.end()); }

  /// Starts anew, with that kernel among `kernels`. Returns it, if it is there.
  std::optional<Kernel> begin(const Kernels& kernels, const Kernel& wanted);
  /// The same, where it has been another kernel so far.
  std::optional<Kernel> add_form(const Kernels& kernels, const Kernel& wanted);

  /// Also learns which files the unit reads.
  replay::Evaluation evaluate(const replay::Version& version, const std::string& what);
  /// Among the kernels of a whole version.
  std::optional<Kernel> find(const Kernels& kernels);

 private:
  /// A kernel among the others of one compile, by which it is found in another.
  struct Form {
    Kernels kernels;
    std::size_t index = 0;
  };

  replay::Evaluator& evaluator_;
  replay::Variation variation_;
  analysis::PairingHints hints_;
  std::set<std::string> files_;
  std::vector<Form> forms_;
};

}  // namespace regblame::engines
