#pragma once
// A configured tree that is ours to write to, through the tool that builds it: Ninja, or make in a tree of CMake's.

#include <memory>

#include "ninja/tree.hpp"
#include "system/process.hpp"

namespace regblame::ninja {

class BuildTool {
 public:
  BuildTool() = default;
  BuildTool(const BuildTool&) = delete;
  BuildTool& operator=(const BuildTool&) = delete;
  virtual ~BuildTool() = default;

  /// The commands of the default target. Throws if the tool cannot read the tree.
  virtual std::vector<Edge> edges() = 0;
  /// Makes the generated files that the compiles of these targets need, and does not run those compiles.
  virtual system::Outcome make_inputs(const std::vector<std::string>& targets) = 0;
  /// With all that it depends on.
  virtual system::Outcome run_edge(const Edge& edge) = 0;
};

/// Null if the directory holds neither kind of tree. The tool runs with `environment`.
std::unique_ptr<BuildTool> ninja_tool(const fs::path& directory, system::Environment environment);
std::unique_ptr<BuildTool> make_tool(const fs::path& directory, system::Environment environment);

}  // namespace regblame::ninja
