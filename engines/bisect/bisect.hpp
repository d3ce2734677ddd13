#pragma once
// From an increase to its commit, and from the commit to its lines.

#include "analysis/hunks/bisection.hpp"
#include "engines/bisect/commit_search.hpp"
#include "engines/bisect/kernel_tracker.hpp"

namespace regblame::engines {

using analysis::Bisection;

class Bisector {
 public:
  /// `follower` is for the unit and architecture of the kernels that it will be asked about. `working` is the working
  /// tree as it was when the search began.
  Bisector(KernelTracker& tracker, const system::Git& git, replay::Version working, Metric metric);

  /// The kernels of a commit, or with none of the working tree. Throws if it does not compile.
  Kernels kernels_at(const std::string& commit);

  /// `kernel` as it is at `bad`. With no `good`, looks back for one. Nothing if recompiling shows no increase.
  /// `former` is what history says that it was at `good`; then the metrics of both are recorded ones.
  std::optional<Bisection> run(const Kernel& kernel, std::optional<std::string> good, const std::string& bad,
                               const Kernel* former);

  /// For an increase that came with other headers of a fetched repository. Nothing unless its pins reproduce it.
  std::optional<Bisection> through_fetched(const analysis::Finding& finding);

  /// Who added a kernel that `good` lacks.
  analysis::Attribution added_by(const Kernel& kernel, const std::string& good, const std::string& bad);

 private:
  const replay::Version& version_of(const std::string& commit);
  std::optional<Kernel> kernel_in(const replay::Version& version, const std::string& what);
  MetricValue value_in(const replay::Version& version, const std::string& what);
  void let_cuts_stand_for(const std::optional<Ends>& recorded);
  CommitOracle oracle();
  std::optional<Bisection> run_on_cut(const Ends& recorded, const std::string& good, const std::string& bad);
  std::optional<Bisection> conclude(const Culprit& culprit, const Kernel& current);
  std::optional<Ends> ends_upstream(analysis::Upstream& upstream, const replay::Version& outer, std::int64_t target);
  bool is_confirmed(const Ends& ends);
  void add_lines(Bisection& result, const Ends& ends);
  void renumber(Bisection& result, const std::string& bad, const std::string& merge);

  KernelTracker& tracker_;
  replay::Trials& trials_;
  const system::Git& git_;
  Metric metric_;
  std::map<std::string, replay::Version> versions_;
  std::optional<Ends> recorded_;  ///< set while cuts stand for the versions between these
};

}  // namespace regblame::engines
