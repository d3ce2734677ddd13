#pragma once
// What a recompile starts from, and what it gives.

#include "model/kernel_code.hpp"
#include "model/measurement.hpp"

namespace regblame::inline model {

/// A unit as it was built on this machine, by this user.
struct ReplayableUnit {
  Measurement measurement;
  std::string variant;
  Recipe recipe;
  Kernels kernels;
  std::vector<Invocation>
      input_compiles{};  ///< of those of its inputs that are units themselves, as Fortran modules are
};

/// What a recompile gave, and for which files.
struct Trial {
  Strings files{};  ///< from the root where they lie there
  std::vector<Digest> contents{};
  Kernels kernels{};
  std::string errors{};            ///< not empty if it did not compile
  Strings header_names{};          ///< the file names that it asked for
  Digest namesakes{};              ///< of the paths that had those names
  std::vector<KernelCode> code{};  ///< where assembly was asked for, and for a reduced source whose compiler keeps it
  std::vector<Kernels> linked{};   ///< those of each compile of its recipe, if they were asked for
};

}  // namespace regblame::model
