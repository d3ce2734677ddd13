#pragma once
// Finds one kernel in any version of its unit, whole or cut down, whatever it is called there.

#include "replay/reduced_source.hpp"
#include "replay/trials.hpp"

namespace regblame::engines {

/// Two versions, and the kernel in each.
struct Ends {
  replay::Version good;
  replay::Version bad;
  Kernel before;
  Kernel after;
};

class KernelTracker {
 public:
  KernelTracker(replay::Trials& trials, std::vector<analysis::PairRule> rules);

  replay::Trials& trials() const { return trials_; }
  const analysis::PairingHints& hints() const { return hints_; }
  /// Every file that the unit is known to read in any version.
  const std::set<std::string>& files() const { return files_; }
  void add_files(const Strings& files) { files_.insert(files.begin(), files.end()); }
  /// Other instances that will be asked about. Cuts keep them too, so that one trial serves all.
  void expect(std::vector<std::pair<Kernel, Kernel>> companions) { companions_ = std::move(companions); }

  /// Starts anew, with the kernel of that signature among `kernels`. Returns it, if it is there.
  std::optional<Kernel> begin(const Kernels& kernels, const Kernel& wanted);
  /// The same, where it has been another kernel so far.
  std::optional<Kernel> add_form(const Kernels& kernels, const Kernel& wanted);

  /// Empty if the version does not compile.
  Kernels kernels_in(const replay::Version& version, const std::string& what);
  std::optional<Kernel> in_whole(const replay::Version& version, const std::string& what);
  std::optional<Kernel> in_cut(const replay::Version& cut, const Ends& ends, const std::string& what);

  /// Both ends cut down, if they then give the same metrics.
  std::optional<Ends> cut(const Ends& ends);
  /// From now on every cut keeps what these need, so that versions with the same code give the same cut.
  void cut_like(const std::optional<Ends>& ends);
  /// A version between those of cut_like().
  replay::Version cut_between(const replay::Version& version);

 private:
  /// A kernel among the others of one compile, by which it is found in another.
  struct Form {
    Kernels kernels;
    std::size_t index = 0;
  };

  std::vector<replay::Uncut> read_ends(const Ends& ends);

  replay::Trials& trials_;
  analysis::PairingHints hints_;
  std::set<std::string> files_;
  std::vector<Form> forms_;
  std::vector<replay::Uncut> outer_ends_;
  std::vector<std::pair<Kernel, Kernel>> companions_;
};

}  // namespace regblame::engines
