#pragma once
// The CMake or Meson tree that a command left in a scratch checkout, and the GPU compiles that its build tool lists.

#include "engines/builds/scratch_build.hpp"
#include "engines/builds/tree_commands.hpp"
#include "ninja/build_tool.hpp"

namespace regblame::engines {

/// Compiles that are measured together: those of one command, or all that go into one device link.
struct CompileGroup {
  std::vector<const TreeCommand*> compiles{};
  const TreeCommand* link = nullptr;
  Strings sources{};  ///< as measurements name them
};

class ConfiguredTree {
 public:
  /// Null if the checkout holds no tree that can be asked. Throws BuildFailure if several have GPU compiles.
  static std::unique_ptr<ConfiguredTree> in(const ScratchBuild& build);

  ConfiguredTree(const ScratchBuild& build, fs::path directory, std::unique_ptr<ninja::BuildTool> tool);

  const ScratchBuild& build() const { return build_; }
  const fs::path& directory() const { return directory_; }
  ninja::BuildTool& tool() const { return *tool_; }
  /// Every command of the default target.
  const std::vector<TreeCommand>& commands() const { return commands_; }
  const std::vector<CompileGroup>& groups() const { return groups_; }

  /// The user's file behind a source that may be a preprocessed copy, and the flags that went into that copy.
  toolchains::SourceInputs original_of(const TreeCommand& command, const std::string& source) const;
  /// A path as measurements name it.
  std::string name_of(const fs::path& file) const;

  /// Runs a listed compile through the launcher, as it is written but with no cache.
  system::Outcome compile(const TreeCommand& command) const;
  /// Runs a group's device link through the launcher, on its relocatable objects alone.
  system::Outcome link(const CompileGroup& group) const;
  /// Runs a listed compile's compiler with these arguments, and not through the launcher.
  system::Outcome ask_compiler(const TreeCommand& command, const Strings& arguments) const;

 private:
  void add_group(std::vector<const TreeCommand*> compiles, const TreeCommand* link);

  const ScratchBuild& build_;
  fs::path directory_;
  std::unique_ptr<ninja::BuildTool> tool_;
  std::vector<TreeCommand> commands_;
  std::vector<CompileGroup> groups_;
};

/// Whether a compile has made its output, and none of these records is of it.
bool ran_past_launcher(const TreeCommand& command, const std::vector<Record>& records);

/// After a whole build: runs again what its tree lists and these records lack. CMake runs device links past the
/// launcher, and so the compiles of a target that has a launcher of its own. Returns whether there was any.
bool measure_the_rest(const ScratchBuild& build, const std::vector<Record>& records);

}  // namespace regblame::engines
