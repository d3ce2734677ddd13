#pragma once
// A unit reduced to a few of its kernels: host code no longer ties changes together, and a compile takes a fraction of
// the time. It is used only where it has given the kernels' known metrics.

#include "analysis/source/reduction.hpp"
#include "replay/evaluator.hpp"

namespace regblame::replay {

/// With fewer kernels on an architecture, reducing saves no time to speak of.
inline constexpr std::size_t kernels_worth_reducing = 8;

/// A whole version's files, and the kernels that are to stay in it.
struct ReductionInput {
  Version version;
  std::string source;
  analysis::SourceTexts texts;
  Kernels kernels;
};

bool can_reduce(const Evaluator& evaluator, const Kernel& kernel);
/// With those of `files` that the version has.
ReductionInput reduction_input(Evaluator& evaluator, const Version& version, const std::set<std::string>& files,
                               Kernels kernels);
/// What one of them needs stays in all.
std::vector<Version> reduce_together(const std::vector<ReductionInput>& inputs);
/// Whether a patch touches the line that a reduced source has, to keep its kernels.
bool changes_what_is_kept(const std::string& patch);

bool has_metrics_of(const Kernels& kernels, const Kernel& known);

/// For explain and try: the reduced source, if it is worth making and gives the metrics of all `kernels`; else the
/// version.
Version reduced_if_faithful(Evaluator& evaluator, const Version& version, const Kernels& kernels);
/// Equal for versions in which these kernels have the same code and the same launches. Nothing where the version does
/// not define them.
std::optional<Digest> digest_of_code(Evaluator& evaluator, const Version& version, const Kernels& kernels);
/// Whether a reduced source that is faithful under the recorded flags is so under these. Only a register cap is known
/// to leave the kernels of a unit apart: with -G they share functions, and a -D may choose other instances.
bool reduction_holds_under(const Evaluator& evaluator, const Variation& variation, const std::string& recorded_arch);

}  // namespace regblame::replay
