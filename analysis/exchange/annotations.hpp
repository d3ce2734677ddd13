#pragma once
// What is known of kernels besides their compiles. Each annotation is one line of an export, and is stored as that; its
// identity is the line's digest.

#include "analysis/gate/clean_build.hpp"
#include "analysis/history/proven.hpp"
#include "analysis/launch/run.hpp"

namespace regblame::analysis {

/// Each list is in the order in which they came.
struct Annotations {
  std::vector<Proven> proven;
  std::vector<Run> runs;  ///< one that came again is there once
  std::vector<CleanBuild> builds{};
};

std::string annotation_of(const Proven& proven);
std::string annotation_of(const Run& run);
std::string annotation_of(const CleanBuild& build);

/// Throws if the line is not sound. One of a kind that this release does not know is left out.
void add_annotation(Annotations& annotations, const std::string& line);

/// Lines of uncommitted work stay on this machine.
bool is_shareable(const std::string& annotation);

}  // namespace regblame::analysis
