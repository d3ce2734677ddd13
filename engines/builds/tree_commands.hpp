#pragma once
// The GPU compiles and device links among a build tree's commands.

#include "ninja/tree.hpp"
#include "toolchains/toolchain.hpp"

namespace regblame::engines {

struct TreeCommand {
  ninja::Edge edge;
  Strings launchers{};     ///< the words in front of the compiler
  std::string compiler{};  ///< empty if the command makes no device code
  const toolchains::Toolchain* toolchain = nullptr;
  toolchains::CompileCommand parsed{};
  /// False if an options file is gone, as Ninja's are after each command, or a wrapper was not asked for its flags.
  bool complete = true;
  Strings words{};  ///< as they are written, from the compiler on
  /// Another program runs before it in the same command, and may make its inputs.
  bool follows_other_work = false;
};

/// Whether a wrapper is run for each command, to learn the very flags that it gives the compiler.
enum class Wrappers { guess, ask };

TreeCommand understand(ninja::Edge edge, Wrappers wrappers = Wrappers::guess);

/// Each run of a GPU toolchain's compiler in the edge's command. One that makes no device code has no `compiler`.
std::vector<TreeCommand> compiler_runs_in(const ninja::Edge& edge, Wrappers wrappers);

/// Finds the relocatable compiles whose objects go into a link, also through archives.
class LinkInputs {
 public:
  /// `commands` must outlive this object.
  explicit LinkInputs(const std::vector<TreeCommand>& commands);
  std::vector<const TreeCommand*> of(const TreeCommand& link) const;

 private:
  void add(std::vector<const TreeCommand*>& found, const fs::path& input) const;

  std::map<fs::path, const TreeCommand*> producers_;
};

/// From Ninja, else from compile_commands.json. Nothing if the directory has neither.
std::optional<std::vector<TreeCommand>> commands_of_tree(const fs::path& directory,
                                                         Wrappers wrappers = Wrappers::guess);

/// The words of a shell command, and of nothing before the last "cd DIR &&".
Strings words_of(const ninja::Edge& edge);

}  // namespace regblame::engines
