#pragma once
// The working tree's units under another toolkit.

#include "engines/session.hpp"

namespace regblame::engines {

struct OtherCompiler {
  std::string program;
  std::string flags;  ///< as the user typed them
  std::string pattern;
  std::size_t jobs = 0;
};

struct CompiledBoth {
  std::string version;
  analysis::Snapshot before;
  analysis::Snapshot after;  ///< a unit that does not compile is among its unmeasured
};

/// Only the kernels that match. A unit that was edited since its last compile is compiled with both.
CompiledBoth compile_with(Session& session, const OtherCompiler& other);

}  // namespace regblame::engines
