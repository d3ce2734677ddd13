#pragma once
// The key of each group of compiles in a configured tree: its flags, its toolchain, and the content of all that the
// compiler says that it reads. Two groups with one key give the same code, in whichever scratch checkout they lie.

#include "analysis/gate/manifest.hpp"
#include "engines/builds/configured_tree.hpp"

namespace regblame::engines {

struct KeyedGroup : CompileGroup {
  std::optional<Digest> key{};  ///< nothing if only running the build shows what it compiles
  /// By which it is found on record. Nothing if it depends on more than a measurement holds.
  std::optional<analysis::PlannedGroup> plan{};
  std::set<std::string> probed{};                   ///< the file names that its sources give to __has_include
  std::vector<const TreeCommand*> prerequisites{};  ///< to be compiled first, in this order, as for Fortran's modules
};

class GroupKeys {
 public:
  /// Makes the generated inputs of the groups that are `wanted`, and asks the compiler what they read. Where `like` has
  /// the same command and the same files, its answer is taken. Throws BuildFailure.
  GroupKeys(const ConfiguredTree& tree, const std::function<bool(const std::string& source)>& wanted,
            const GroupKeys* like, std::size_t jobs);

  const ConfiguredTree& tree() const { return tree_; }
  const std::vector<KeyedGroup>& groups() const { return groups_; }
  /// Every file of the checkout that they read, from the root.
  std::set<std::string> files_read() const;
  /// Throws BuildFailure if a file that they read outside the scratch directory has changed, as a shared download does.
  void require_outside_files_unchanged() const;
  /// Whether both checkouts have the same paths of these names.
  bool has_namesakes_of(const GroupKeys& other, const analysis::FileNames& names) const;

 private:
  using Inputs = std::vector<toolchains::SourceInputs>;  ///< for each source of a command

  struct File {
    Digest content;
    std::set<std::string> probed;
  };

  std::string neutral(std::string_view text) const;
  bool is_ours(const std::string& path) const;
  const File& file(const std::string& path);
  Digest key_of_command(const TreeCommand& command);
  Digest key_of_inputs(const Inputs& inputs);
  Strings files_named_by_flags(const TreeCommand& command) const;

  std::optional<Inputs> borrowed_inputs(const TreeCommand& command, const GroupKeys& like);
  std::optional<Inputs> ask_for_inputs(const TreeCommand& command) const;
  void find_inputs(const std::vector<const TreeCommand*>& commands, const GroupKeys* like, std::size_t jobs);
  void refuse_users_files(const TreeCommand& command, const Inputs& inputs) const;
  void add_compile(KeyedGroup& group, const TreeCommand& command);
  void add_key(KeyedGroup& group);

  const ConfiguredTree& tree_;
  std::string top_;  ///< the scratch directory, whose name is all that two checkouts differ in
  std::vector<KeyedGroup> groups_;
  std::map<std::string, const TreeCommand*> by_source_;  ///< as the compiler is given it
  std::map<std::string, Strings> flags_by_source_;       ///< by the user's file
  analysis::PathsByName paths_by_name_;
  std::map<std::string, File> files_;
  std::map<std::string, Digest> outside_;
  std::map<const TreeCommand*, Inputs> inputs_;
  std::map<Digest, std::pair<const Inputs*, Digest>> by_command_key_;  ///< with key_of_inputs()
};

}  // namespace regblame::engines
