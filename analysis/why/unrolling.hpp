#pragma once
// How many copies of each loop's body a kernel's code has.

#include <map>

#include "model/kernel_code.hpp"

namespace regblame::analysis {

/// A kernel's code, and the user's files that it names.
struct CodeVersion {
  KernelCode code;
  std::map<std::string, std::string> texts;
};

struct LoopInCode {
  SourceLine header;
  std::size_t last_line = 0;
  std::int64_t copies = 1;        ///< more only where the code shows that it was unrolled
  std::int64_t instructions = 0;  ///< with those of the loops inside it
  std::int64_t own_instructions = 0;
  std::vector<const CodePart*> parts{};  ///< its own; they point into the version
};

/// The loops of the source that have code in the kernel.
std::vector<LoopInCode> loops_in_code(const CodeVersion& version);

}  // namespace regblame::analysis
