#pragma once
// Runs a recorded compile again on a scratch checkout, skipping the host compiler where it can.
// Nothing here passes through the launcher, so nothing is recorded or judged. Only evaluator.cpp uses it.

#include "analysis/history/answers.hpp"
#include "replay/scratch.hpp"
#include "toolchains/registry.hpp"

namespace regblame::replay {

struct Variation {
  std::string arch{};                ///< empty: all that the command has
  Strings flags{};                   ///< each takes the place of a recorded one of the same name
  bool uses_compiler_cache = false;  ///< that of the recorded command, if it is still there
  bool with_linked_units = false;    ///< fills in Trial::linked
  bool as_assembly = false;          ///< fills in Trial::code, and gives no kernels
};

/// Follows the errors of a compile that names no line.
inline constexpr const char* advice_on_variables =
    "If a wrapper lacks a variable, run regblame in the build's environment, as 'spack build-env' gives it.";

/// Whether a compiler's output says that a file is not there.
bool misses_a_file(const std::string& errors);

class Compiler {
 public:
  /// Both must outlive this object.
  Compiler(const ReplayableUnit& unit, Scratch& scratch);

  /// Shows a version, with today's generated files. `former_source` stands in where it lacks the unit's own.
  void prepare(const Version& version, const std::string& former_source = {});
  /// That of the version that is shown, from the root.
  std::string source() const { return fs::path(source_).lexically_relative(scratch_.root()); }
  Trial compile(const Variation& variation);

  /// Whether a trial read the very files that are shown now.
  bool holds(const Trial& trial);

  /// Equal for compiles that differ in their inputs alone.
  Digest key(const Variation& variation) const;

  /// Equal for compiles of the same whole version, whichever of its files they read.
  Digest version_key(const Variation& variation);
  toolchains::Workbench workbench(const Variation& variation);

  /// The code that the last compile() made.
  fs::path product() const { return scratch_.file("product"); }

 private:
  struct Part {
    Trial trial;
    std::string report;
  };

  const toolchains::Toolchain& toolchain() const { return toolchains::toolchain_named(own().toolchain); }
  const Invocation& own() const { return unit_.recipe.compiles.at(0); }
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
  std::string input_of_another_version() const;
  std::vector<KernelCode> code_in(const std::string& assembly) const;
  Part compile_part(std::size_t number, const Variation& variation, toolchains::Step step);
  Trial compile_and_link(const Variation& variation);
  static Kernels kernels_in(const fs::path& object, Kernels linked);
  void add_what_the_binary_says(Kernels& kernels) const;
  void add_inputs(Trial& trial, const Strings& files);
  Digest content_of(const std::string& file);

  const ReplayableUnit& unit_;
  Scratch& scratch_;
  Version version_;
  std::string former_source_;
  std::string source_;
  bool uses_cache_ = false;
  std::map<std::string, Digest> built_prerequisites_;  ///< since prepare(), each with the key() that it was built for
  std::map<std::string, Digest> contents_;
  std::map<std::pair<std::size_t, Digest>, Part> parts_;  ///< of a link, by their number and key()
  std::optional<system::TemporaryDirectory> objects_;     ///< theirs
};

}  // namespace regblame::replay
