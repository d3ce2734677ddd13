#pragma once
// Runs a recorded compile again on a scratch checkout, skipping the host compiler where it can.
// Nothing here passes through the launcher, so nothing is recorded or judged.

#include "analysis/history/answers.hpp"
#include "replay/scratch.hpp"
#include "toolchains/registry.hpp"

namespace regblame::replay {

struct Variation {
  std::string arch{};  ///< empty: all that the command has
  Strings flags{};     ///< each takes the place of a recorded one of the same name
};

class Compiler {
 public:
  Compiler(ReplayableUnit unit, Scratch& scratch);

  const ReplayableUnit& unit() const { return unit_; }
  Scratch& scratch() const { return scratch_; }
  const toolchains::Toolchain& toolchain() const { return toolchains::toolchain_named(own().toolchain); }
  const Invocation& own() const { return unit_.recipe.compiles.at(0); }

  /// Shows a version, with today's generated files. `former_source` stands in where it lacks the unit's own.
  void prepare(const Version& version, const std::string& former_source = {});
  /// That of the version that is shown, from the root.
  std::string source() const { return fs::path(source_).lexically_relative(scratch_.root()); }
  /// From now on, goes through the cache that the recorded command had, if it is still there.
  void use_cache() { uses_cache_ = !own().cache.empty() && system::is_present(own().cache); }
  Trial compile(const Variation& variation);

  /// After a compile() that linked: the kernels of another of its sources. Nothing if that is not in the link.
  std::optional<Kernels> linked_kernels_of(const Invocation& invocation) const;

  /// Whether a trial read the very files that are shown now.
  bool holds(const Trial& trial);

  /// Equal for compiles that differ in their inputs alone.
  Digest key(const Variation& variation) const;

  /// What the flags of that variation ask for.
  toolchains::CompileCommand meaning(const Variation& variation) const;
  toolchains::Workbench workbench(const Variation& variation);

  /// The code that the last compile() made.
  fs::path product() const { return scratch_.file("product"); }

 private:
  struct Part {
    Trial trial;
    std::string report;
  };

  std::string moved(const std::string& text) const;
  void mirror_aliases() const;
  std::optional<std::string> mirrored(const std::string& flag) const;
  Trial compile_shown(const Variation& variation);
  Strings flags_for(const Strings& recorded, const Variation& variation) const;
  system::Outcome run(const Invocation& invocation, const Strings& arguments, const fs::path& directory,
                      bool is_cached = false) const;
  std::string directory_for(const Invocation& invocation) const;
  system::Outcome run_step(const Invocation& invocation, toolchains::Step step, bool has_prerequisites) const;
  std::optional<toolchains::SourceInputs> read_inputs(const Invocation& invocation, const toolchains::Step& step) const;
  std::optional<system::Outcome> build_prerequisites(const Invocation& invocation, const Strings& sources,
                                                     const Variation& variation);
  Part compile_part(std::size_t number, const Variation& variation, toolchains::Step step);
  Trial compile_and_link(const Variation& variation);
  Kernels kernels_in_object(std::size_t number) const;
  void add_inputs(Trial& trial, const Strings& files);
  Digest content_of(const std::string& file);

  ReplayableUnit unit_;
  Scratch& scratch_;
  Version version_;
  std::string former_source_;
  std::string source_;
  bool uses_cache_ = false;
  std::map<std::string, Digest> built_prerequisites_;  ///< since prepare(), each with the key() that it was built for
  Kernels linked_kernels_;
  std::map<std::size_t, fs::path> linked_objects_;  ///< by the number of their compile
  std::map<std::string, Digest> contents_;
  std::map<std::pair<std::size_t, Digest>, Part> parts_;
};

}  // namespace regblame::replay
