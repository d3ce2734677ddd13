#pragma once
// From an increase to its commit, and from the commit to its lines.

#include "core/bisect/bisection.hpp"
#include "replay/trials.hpp"
#include "system/git.hpp"

namespace regblame::replay {

using core::Bisection;

class Bisector {
 public:
  /// `trials` are of the unit and architecture of the kernels that it will be asked about. `working` is the working
  /// tree as it was when the search began.
  Bisector(Trials& trials, const system::Git& git, Version working, std::vector<core::PairRule> rules);

  /// The kernels of a commit, or with none of the working tree. Throws if it does not compile.
  core::Kernels kernels_at(const std::string& commit);

  /// `kernel` as it is at `bad`. With no `good`, looks back for one. Nothing if recompiling shows no increase.
  /// `former` is what history says that it was at `good`.
  std::optional<Bisection> run(const core::Kernel& kernel, core::Metric metric, std::optional<std::string> good,
                               const std::string& bad, const core::Kernel* former);

 private:
  /// A kernel among the others of one compile, by which it is found in another.
  struct KnownKernel {
    core::Kernels kernels;
    std::size_t index = 0;
  };

  const Version& version_of(const std::string& commit);
  core::Kernels kernels_of(const Version& version, const std::string& what);
  std::optional<core::Kernel> follow(const Version& version, const std::string& what);

  core::Patch patch_between(const std::string& good, const std::string& bad, core::Strings& files);
  void find_lines(Bisection& result, const std::string& good, const std::string& bad);
  void renumber(Bisection& result, const std::string& bad, const std::string& merge);

  Trials& trials_;
  const system::Git& git_;
  core::PairingHints hints_;
  std::map<std::string, Version> versions_;
  std::set<std::string> files_read_;
  std::vector<KnownKernel> known_kernels_;
};

}  // namespace regblame::replay
