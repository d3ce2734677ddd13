#pragma once
// A manifest lists the GPU units that one tree's build compiles, each with its measurement. The verdict on a pull
// request depends on two of them and the policy, and not on how they were obtained.

#include "model/measurement.hpp"
#include "model/unknown.hpp"

namespace regblame::inline model {

struct ManifestUnit {
  std::string variant;  ///< the output, where one source is built with several sets of flags
  Record record;
};

struct Manifest {
  std::vector<ManifestUnit> units{};
  std::vector<Unknown> unmeasured{};
};

}  // namespace regblame::model
