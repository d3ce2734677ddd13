#pragma once
// What tune found.

#include "analysis/tune/aim.hpp"
#include "analysis/tune/cure.hpp"
#include "analysis/tune/timing.hpp"

namespace regblame::analysis {

struct CureCandidate {
  Cure cure;
  std::optional<Kernel> kernel{};  ///< nothing if it does not compile
  bool is_cure = false;
  std::string remark{};  ///< why it is not recommended
};

/// Another kernel of the unit, or the same one on another architecture.
struct SideEffect {
  Kernel before;
  Kernel after;
};

/// By compiling alone.
struct Tuning {
  Kernel kernel;
  BlockSize block;
  Aim aim = Aim::nothing;
  std::vector<CureCandidate> candidates{};  ///< the best first
  bool is_confirmed = false;                ///< the first is recommended
  std::vector<SideEffect> side_effects{};
  std::vector<TextEdit> edits{};
  SourceTexts texts{};  ///< that those are for
  Strings notes{};
};

struct TimedKernel {
  Kernel kernel;
  std::optional<Cure> cure{};  ///< that is in the final build
  Times before{};
  Times after{};  ///< empty if nothing was worth a final build
};

struct Timing {
  std::string gpu;
  std::vector<TimedKernel> kernels{};
  Times total_before{};
  Times total_after{};
  Strings dropped{};  ///< candidates, each with the reason
  std::size_t builds = 0;
  std::vector<TextEdit> edits{};
  SourceTexts texts{};                         ///< that those are for
  std::map<std::string, std::string> flags{};  ///< by source
};

}  // namespace regblame::analysis
