#pragma once
// What a tree really compiles to: its own script builds a fresh copy of it, and regblame takes no part.

#include <set>

#include "system/process.hpp"
#include "tests/model/project.hpp"

namespace regblame::model_test {

/// What the compiler reported of a kernel, and the block size at its launch site.
struct Usage {
  int spills = 0;
  int registers = 0;
  int stack = 0;
  int threads = 0;
};

using Usages = std::map<std::string, Usage>;

struct TrueUnit {
  Strings command;
  Strings texts;  ///< of the source and each header
  Usages kernels;
};

struct TrueBuild {
  std::map<std::string, TrueUnit> units;  ///< by source
  Usages kernels;                         ///< those that only one unit has
  std::set<std::string> twins;            ///< those that several have, as after some merges
  Tree generated;                         ///< the inputs that the build made
  bool is_debug = false;
};

class Truth {
 public:
  /// Builds in directories below `parent`. `environment` must lead to the stand-in compilers.
  Truth(fs::path parent, system::Environment environment);

  /// `local` is the flag that the build takes from the environment. Each tree is built once for each.
  const TrueBuild& of(const Tree& tree, int local);

 private:
  fs::path parent_;
  system::Environment environment_;
  std::map<int, std::map<Tree, TrueBuild>> builds_;
};

}  // namespace regblame::model_test
