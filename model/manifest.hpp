#pragma once
// A manifest lists the GPU units that one tree's build compiles, each with its measurement. The verdict on a pull
// request depends on two of them and the policy, and not on how they were obtained.

#include "model/measurement.hpp"

namespace regblame::inline model {

/// Why a unit has no metrics, or none that can be vouched for.
enum class UnknownKind {
  compile,    ///< a build would settle it
  metrics,    ///< it was compiled, and gave none
  nothing,    ///< it is compiled to PTX on purpose
  flags,      ///< its metrics were made under build files or scripts whose flags may differ
  own_build,  ///< its metrics were made somewhere else, with other flags and toolchain than this build's
};

struct Unmeasured {
  std::string source;
  std::string reason;
  UnknownKind kind = UnknownKind::compile;
  std::string variant{};
};

struct ManifestUnit {
  std::string variant;  ///< the output, where one source is built with several sets of flags
  Record record;
};

struct Manifest {
  std::vector<ManifestUnit> units{};
  std::vector<Unmeasured> unmeasured{};
};

}  // namespace regblame::inline model
