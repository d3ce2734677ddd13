#pragma once
// What a build tree builds. No tool of Ninja's gets to open the tree's logs, so it is safe inside a build.

#include <map>
#include <optional>
#include <vector>

#include "system/files.hpp"

namespace regblame::ninja {

struct Edge {
  fs::path directory;
  fs::path output;                     ///< absolute; empty if compile_commands.json leaves it out
  std::string command;                 ///< for a shell
  std::vector<std::string> arguments;  ///< instead of `command`, where compile_commands.json has them
  bool by_default = true;
  std::string target{};  ///< what to ask the build tool for, to have it run
  std::string input{};   ///< its first, where that is known
};

class Tree {
 public:
  /// Nothing if the directory has no build.ninja, or there is no Ninja to read it.
  /// `configuration` chooses among those of a multi-config tree.
  static std::optional<Tree> at(const fs::path& directory, const std::string& configuration = {});

  const fs::path& directory() const { return directory_; }
  const std::string& program() const { return program_; }
  /// When its manifest was last written.
  std::int64_t generated_at() const;

  /// Throws if Ninja cannot read the tree.
  std::vector<Edge> edges() const;

  /// For each output that was built, the files that its compile read.
  std::map<fs::path, std::vector<std::string>> headers() const;

 private:
  Tree(fs::path directory, std::string program, std::string manifest)
      : directory_(std::move(directory)), program_(std::move(program)), manifest_(std::move(manifest)) {}
  fs::path log_directory() const;
  std::string tool(const std::string& name, const fs::path& manifest) const;

  fs::path directory_;
  std::string program_;
  std::string manifest_;
};

/// The entries of a compile_commands.json. Throws if it is not one; `name` is for that message.
std::vector<Edge> parse_compile_commands(std::string_view text, const std::string& name);

}  // namespace regblame::ninja
