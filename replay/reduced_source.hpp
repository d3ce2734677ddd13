#pragma once
// A unit cut down to a few of its kernels: host code no longer ties changes together, and a compile takes a fraction of
// the time. It is used only where it has given the kernels' known metrics.

#include "analysis/source/reduction.hpp"
#include "replay/compiler.hpp"

namespace regblame::replay {

/// With fewer kernels on an architecture, a cut saves no time to speak of.
inline constexpr std::size_t kernels_worth_a_cut = 8;

/// A version's files, and the kernels that are to stay in it.
struct Uncut {
  Version version;
  std::string source;
  analysis::SourceTexts texts;
  Kernels kernels;
};

bool can_cut(const Compiler& compiler, const Kernel& kernel);

/// Reads those of `files` that the version has. It must be the one that is shown.
Uncut read_uncut(const Compiler& compiler, const Version& version, const std::set<std::string>& files, Kernels kernels);

/// What one of them needs stays in all.
std::vector<Version> cut_together(const Compiler& compiler, const std::vector<Uncut>& versions);

/// Whether a patch touches the line that a cut adds to keep its kernels.
bool changes_what_is_kept(const std::string& patch);

bool has_metrics_of(const Kernels& kernels, const Kernel& known);

/// For explain and try: the cut, if it is worth making and gives the metrics of all `kernels`; else the version.
Version cut_if_true(Compiler& compiler, const Version& version, const Kernels& kernels);

/// Equal for versions in which these kernels have the same code and the same launches. Nothing where the version does
/// not define them.
std::optional<Digest> digest_of_code(Compiler& compiler, const Version& version, const Kernels& kernels);

/// Whether a cut that is true under the recorded flags is so under these. Only a register cap is known to leave the
/// kernels of a unit apart: with -G they share functions, and a -D may choose other instances.
bool cut_holds_under(const Compiler& compiler, const Variation& variation, const std::string& recorded_arch);

}  // namespace regblame::replay
