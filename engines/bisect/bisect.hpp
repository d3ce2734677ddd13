#pragma once
// From an increase to its commit, and from the commit to its lines.

#include "analysis/hunks/bisection.hpp"
#include "engines/bisect/commit_search.hpp"
#include "engines/bisect/reduction.hpp"

namespace regblame::engines {

using analysis::Bisection;

/// With no result and no problem, recompiling shows no increase.
struct BisectOutcome {
  std::optional<Bisection> found{};
  std::string problem{};  ///< why recompiling cannot tell
  bool ran_out = false;   ///< the problem is the limit on compiles
};

/// Why a commit, or with none the working tree, is of no use to a search.
std::string does_not_compile(const std::string& commit, const replay::Evaluation& evaluation);

/// For one unit and architecture. Each question may throw OutOfCompiles while it has no partial answer.
class Bisector {
 public:
  /// `working` is the working tree as it was when the search began.
  Bisector(const SearchedUnit& unit, const system::Git& git, replay::Version working);

  /// A commit, or with none the working tree.
  replay::Evaluation evaluate(const std::string& commit);

  /// The commits that were compiled.
  Strings commits() const;

  /// For an increase that history knows of. `companions` are the others of the same change.
  BisectOutcome from_finding(const analysis::Finding& finding, std::vector<ChangedKernel> companions);
  /// `kernel` as it is at `bad`. With no `good`, looks back for one.
  BisectOutcome from_kernel(const Kernel& kernel, std::optional<std::string> good, const std::string& bad) {
    return search_whole({}, kernel, std::move(good), bad, nullptr);
  }
  /// For an increase that came with other headers of a fetched repository. Nothing unless its pins reproduce it.
  std::optional<Bisection> through_fetched(const analysis::Finding& finding, std::vector<ChangedKernel> companions);
  /// Narrows down who added a kernel. Returns why it cannot, or nothing.
  std::string find_who_added(analysis::NewKernel& added);

 private:
  const replay::Version& version_of(const std::string& commit);
  MetricValue value_in(const Reduction& reduction, const replay::Version& version, const std::string& what);
  CommitOracle oracle(const Reduction& reduction);
  std::optional<Bisection> search_reduced(const Reduction& whole, const analysis::Finding& finding);
  BisectOutcome search_whole(const Reduction& whole, const Kernel& kernel, std::optional<std::string> good,
                             const std::string& bad, const Kernel* former);
  std::optional<Bisection> conclude(const Reduction& reduction, const Culprit& culprit, const Kernel& current);
  std::optional<Ends> ends_upstream(const Reduction& reduction, analysis::Upstream& upstream,
                                    const replay::Version& outer, std::int64_t target);
  bool is_confirmed(const Reduction& reduction, const Ends& ends);
  void add_lines(const Reduction& reduction, Bisection& result, const Ends& ends, const std::string& merge = {});

  SearchedUnit unit_;
  KernelTracker& tracker_;
  const system::Git& git_;
  std::map<std::string, replay::Version> versions_;
};

}  // namespace regblame::engines
