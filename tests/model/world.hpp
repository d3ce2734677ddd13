#pragma once
// A project that is edited, built, committed and shared at random, with a record of what was really compiled.

#include <set>

#include "system/process.hpp"
#include "tests/model/language.hpp"
#include "tests/support/random.hpp"

namespace regblame::model {

/// Texts by path.
using Tree = std::map<std::string, std::string>;

core::Strings sources_of(const Tree& tree);

/// What a clean build of that tree gives, with that local flag.
Compiled truth_of(const Tree& tree, const std::string& source, int local);

/// The spills of each kernel that only one source has.
std::map<std::string, int> spills_in(const Tree& tree, int local);

/// Which troubles a history has. The seed decides.
struct Features {
  bool local_flags = false;
  bool generated_header = false;
  bool other_checkouts = false;
  bool throw_away_folders = false;
};

/// A worktree, or the clone of a CI job.
struct Checkout {
  fs::path root;
  int local = 0;
  std::map<std::string, core::Strings> objects{};  ///< for each source, all that went into its object
};

class World {
 public:
  explicit World(unsigned seed);
  World(const World&) = delete;
  World& operator=(const World&) = delete;
  ~World();

  /// One thing that a user might do.
  void step();

  test::Random& random() { return random_; }
  const Features& features() const { return features_; }
  const Checkout& here() const { return checkouts_[current_]; }
  const std::set<int>& locals() const { return locals_; }
  const core::Strings& steps() const { return steps_; }

  system::Outcome run(const core::Strings& command, const system::Environment& more = {}) const;
  core::Strings git(core::Strings arguments) const;
  /// An empty commit is the working tree.
  const Tree& tree(const std::string& commit = {});

  /// Whether that source was compiled in this checkout with its local flag, from the very files and scripts of `tree`.
  bool was_compiled_here(const Tree& tree, const std::string& source) const;
  bool was_compiled_here(const Tree& tree) const;
  /// Whether a build here would now do nothing.
  bool is_up_to_date();
  /// Whether the build folder holds another version of the generated header than the template gives.
  bool has_stale_header();

  /// After a gc, only what a branch or the working tree reaches counts as compiled.
  void forget_unreachable();

 private:
  core::Strings compile_key(const Tree& tree, const std::string& source, const Checkout& checkout) const;
  bool act(const core::Strings& arguments, const core::Strings& undo = {});
  void write(const std::string& path, const std::string& text);
  void change_number(const std::string& path, const std::string& lead, const std::vector<int>& choices);
  void add_source();
  void move_kernel();
  void edit();
  void build(Checkout& checkout, bool from_clean);
  void commit();
  void use_git();
  void import_from_job();
  void switch_worktree();

  test::Random random_;
  Features features_;
  system::TemporaryFolder top_{"rb-model-"};
  system::Environment environment_;
  std::vector<Checkout> checkouts_;
  std::size_t current_ = 0;
  std::set<int> locals_{0};
  std::set<core::Strings> compiled_;
  std::map<std::string, Tree> trees_;
  core::Strings steps_;
  int names_ = 0;
};

}  // namespace regblame::model
