#pragma once
// Recompiles one unit with line information, and reads its machine code.

#include "replay/compiler.hpp"
#include "targets/nvidia/analysis.hpp"

namespace regblame::replay {

struct Explanation {
  core::Kernel kernel;
  core::Analysis analysis;
  std::map<std::string, std::string> texts;  ///< of the user's files that it names
};

/// For each kernel that `wanted` takes. Without nvdisasm the analysis is empty but for a note. Throws if the version
/// does not compile.
std::vector<Explanation> explain(Compiler& compiler, const Version& version, Variation variation,
                                 const std::function<bool(const core::Kernel&)>& wanted);

struct Rise {
  core::SourceLine location;  ///< in the newer version
  core::Figure before;        ///< nothing for a line that is new or changed
  std::int64_t after = 0;
};

/// The lines that hold more registers than they did, and the new ones that hold more than any did; largest first.
std::vector<Rise> rises_between(const Explanation& before, const Explanation& after, const Scratch& scratch);

}  // namespace regblame::replay
