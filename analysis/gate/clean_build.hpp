#pragma once
// The record that a command was run on a clean checkout, by which that checkout need not be built again.

#include "model/measurement.hpp"

namespace regblame::analysis {

/// The launch sites of a kernel whose unit reads generated headers. Those are gone with the checkout.
struct KeptLaunches {
  Digest measurement;
  std::string symbol;
  std::vector<LaunchShape> sites{};
};

struct CleanBuild {
  Digest key{};          ///< of the command and the tree
  Digest environment{};  ///< of the variables that it ran with, and the versions of the compilers on PATH
  std::vector<Digest> measurements{};
  std::vector<KeptLaunches> launches{};
};

/// A clean build as it is found again.
struct CleanBuildRecords {
  Digest environment;
  std::vector<Record> records;
};

}  // namespace regblame::analysis
