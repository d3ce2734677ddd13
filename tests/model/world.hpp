#pragma once
// A project's repository and checkouts, with a record of what was really compiled in them.

#include "tests/model/truth.hpp"

namespace regblame::model_test {

/// A worktree, or the clone of a CI job.
struct Checkout {
  fs::path root;
  int local = 0;
  std::map<std::string, Strings> objects{};  ///< for each source, all that went into its object
  std::set<std::string> killed{};            ///< the sources whose latest compile was killed
};

struct BuildOptions {
  bool from_clean = false;
  bool kills_a_compile = false;
};

class World {
 public:
  explicit World(unsigned seed);
  World(const World&) = delete;
  World& operator=(const World&) = delete;
  ~World();

  test::Random& random() { return random_; }
  const Features& features() const { return features_; }
  const Checkout& here() const { return checkouts_[current_]; }
  /// Each value that the local flag has had, in any checkout.
  const std::set<int>& locals() const { return locals_; }
  /// Each text of the flag header that a build has read.
  const std::set<std::string>& tunings() const { return tunings_; }
  /// The same of the toolkit file. Empty if the project has none.
  const std::set<std::string>& toolkits() const { return toolkits_; }
  /// What has happened so far, for the reader of a failure.
  const Strings& steps() const { return changes_; }
  void note(std::string step) { changes_.push_back(std::move(step)); }

  system::Outcome run(const Strings& command) const;
  Strings git(Strings arguments) const;
  /// Runs git as a step of the history, and `undo` if that fails.
  bool act(const Strings& arguments, const Strings& undo = {});
  void write(const std::string& path, const std::string& text) const;
  /// An empty commit is the working tree, which is read anew at each call.
  Tree tree(const std::string& commit = {});
  /// Empty for the first commit.
  const std::string& parent_of(const std::string& commit);

  const TrueBuild& truth(const Tree& tree, int local) { return truth_.of(tree, local); }
  const TrueBuild& truth(const Tree& tree) { return truth(tree, here().local); }

  void set_local(int local);
  void switch_worktree();
  void build(BuildOptions options = {});
  /// A CI job builds that commit, and its measurements are imported.
  void import_from_job(const std::string& commit);
  /// Also for a tree that regblame may have built itself.
  void note_build_of(const Tree& tree);

  /// Until stop_killing(), every compile of a source with that file name is killed.
  void start_killing(const std::string& source) const;
  /// Whether any was.
  bool stop_killing() const;

  /// Whether that source was compiled in this checkout with its local flag, from the very files and scripts of `tree`.
  bool was_compiled_here(const Tree& tree, const std::string& source);
  bool was_compiled_here(const Tree& tree);
  /// Whether one build here compiled every unit, when the files were exactly these and all were tracked.
  bool was_built_from_clean(const Tree& tree) const { return clean_builds_.contains({here().root, tree}); }
  /// Whether a build here would now do nothing.
  bool is_up_to_date();
  /// Whether the build directory holds another version of a generated file than a build would now make.
  bool has_stale_generated_file();

  /// After a gc, only what a branch or the working tree reaches counts as compiled.
  void forget_unreachable();

 private:
  Strings compile_key(const Tree& tree, const std::string& source, const Checkout& checkout);
  void compile_in(const Checkout& checkout, const TrueUnit& unit, const fs::path& directory, bool is_killed) const;
  void build_in(Checkout& checkout, BuildOptions options);

  test::Random random_;
  Features features_;
  std::optional<system::TemporaryDirectory> temporary_;
  fs::path top_;
  system::Environment environment_;
  Truth truth_;
  std::vector<Checkout> checkouts_;
  std::size_t current_ = 0;
  std::set<int> locals_{0};
  std::set<std::string> tunings_;
  std::set<std::string> toolkits_;
  std::set<Strings> compiled_;
  std::set<std::pair<fs::path, Tree>> clean_builds_;
  std::map<std::string, Tree> trees_;
  std::map<std::string, std::string> parents_;
  Strings changes_;
};

}  // namespace regblame::model_test
