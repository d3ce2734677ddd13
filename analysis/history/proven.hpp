#pragma once
// What bisect proved, as it is remembered and shared.

#include <functional>

#include "analysis/hunks/lines.hpp"
#include "model/commit.hpp"
#include "model/digest.hpp"
#include "model/kernel.hpp"
#include "model/measurement.hpp"

namespace regblame::analysis {

/// A submodule or a fetched repository whose pin moved.
struct Upstream {
  std::string path;
  std::string from;
  std::string to;
  std::optional<Commit> commit{};  ///< its own commit that made the change, if that was found
};

struct Proven {
  Digest change_key;           ///< Attribution::change_key of the increase that the search began with
  Digest flags_and_toolchain;  ///< as flags_and_toolchain_of()
  std::string commit;          ///< empty for uncommitted work, and where it is not certain
  std::string merged_in;       ///< the merge that brought that to the main line
  std::string source;
  std::string arch;
  Strings signatures;  ///< under which the kernel is known
  std::string metric;
  std::int64_t before = 0;
  std::int64_t after = 0;
  std::string all_metrics;  ///< as metrics_of_change()
  HunkResult lines;
  std::optional<Upstream> upstream;
};

struct Attribution;

/// Under other flags or another toolchain, other lines may be the cause.
Digest flags_and_toolchain_of(const Measurement& measurement);

/// Every metric at both ends, as one key.
std::string metrics_of_change(const Kernel& before, const Kernel& after);

/// Whether each of its hunks is still in the files that `read` gives.
bool lines_hold(const Proven& proven, const std::function<std::optional<std::string>(const std::string& path)>& read);
/// That, for a commit or with none the working tree.
using HoldsAt = std::function<bool(const Proven&, const std::string& commit)>;

/// Adds those of `all` that are about this change of this kernel. One that shows the very same change names the commit,
/// of which only the id is filled in. With no `metric`, that takes every metric to agree.
void add_proven(Attribution& attribution, const Kernel& before, const Kernel& after, std::optional<Metric> metric,
                const std::vector<Proven>& all, const HoldsAt& holds);

}  // namespace regblame::analysis
