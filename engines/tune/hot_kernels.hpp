#pragma once
// The kernels that hold most of a run's time, grouped by what one edit can reach.

#include "analysis/launch/run.hpp"
#include "analysis/tune/candidates.hpp"
#include "engines/session.hpp"

namespace regblame::engines {

/// The instances of one definition, or the kernels of one file that cannot be annotated.
struct HotGroup {
  Kernels kernels;  ///< the one with the most time first
  std::vector<analysis::Cure> candidates{};
};

struct HotKernels {
  std::vector<HotGroup> groups;
  analysis::SourceTexts texts;
};

HotKernels hot_kernels(Session& session, const analysis::Run& run, const std::string& pattern);

}  // namespace regblame::engines
