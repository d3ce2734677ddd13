#pragma once
// Puts a real compiler to the test: a tiny program of our own goes through the launcher, in a throw-away project.

#include "model/text.hpp"

namespace regblame::engines {

struct Assumption {
  std::string code;
  std::string text;
  bool holds = false;
  std::string detail;  ///< what was seen, if it does not hold
};

struct CompilerCheck {
  std::string program;
  std::string version;
  std::vector<Assumption> assumptions;  ///< they end at one without which the rest cannot be tried
};

/// Throws if there is no such program, or it is no toolchain's.
CompilerCheck check_compiler(const std::string& program);

}  // namespace regblame::engines
