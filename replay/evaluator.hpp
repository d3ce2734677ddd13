#pragma once
// The one way to recompile: a version of a unit's sources and some flags go in, and its kernels come out.
// A compile whose inputs were seen before is not made again. Safe for several threads.

#include "replay/compile_pool.hpp"
#include "replay/compiler.hpp"

namespace regblame::replay {

struct Evaluation {
  Trial trial;
  Kernels kernels{};                  ///< the trial's, with their source, variant and toolchain
  std::set<std::string> generated{};  ///< of the trial's files, those that are today's and no version's
  bool lacks_source = false;
  bool was_compiled = false;  ///< just now

  bool compiles() const { return trial.errors.empty(); }
};

/// Some files of a version, by path from the root. Links, directories and outside files are left out.
struct VersionFiles {
  std::string source;  ///< the unit's, in that version
  Overlay texts;
};

/// An evaluation with what the cache does not keep.
struct MachineCode {
  Evaluation evaluation;
  std::string binary;
  fs::path root;  ///< of the sources, as its line information names them
};

class Evaluator {
 public:
  /// `former_source` is compiled in a version that lacks the unit's own.
  Evaluator(CompilePool& pool, ReplayableUnit unit, std::string former_source = {})
      : pool_(pool), unit_(std::move(unit)), former_source_(std::move(former_source)) {}

  const ReplayableUnit& unit() const { return unit_; }
  const toolchains::Toolchain& toolchain() const;
  /// What the unit's flags ask for, with these after them.
  toolchains::CompileCommand meaning(const Strings& more_flags = {}) const;
  std::size_t compiles_left() const { return pool_.compiles_left(); }

  /// `what` names the version in the progress line. Throws OutOfCompiles, and if the compiler was killed or the disk is
  /// full.
  Evaluation evaluate(const Version& version, const Variation& variation = {}, const std::string& what = {});
  /// The same for several, two at a time.
  std::vector<Evaluation> evaluate_all(const std::vector<Version>& versions, const Variation& variation,
                                       const std::string& what);
  /// Whether it is known to compile, and evaluate() would need no compile.
  bool knows(const Version& version, const Variation& variation);

  /// Always compiles.
  MachineCode machine_code(const Version& version, const Variation& variation);
  /// A kernel under each of these register caps; nothing where it does not fit. Where the toolchain can, only the last
  /// stage runs again. That is fast, but may differ from a whole compile.
  std::vector<std::optional<Kernel>> estimate_caps(const Version& version, const Kernel& kernel,
                                                   const std::vector<std::int64_t>& caps);

  /// The unit's source is always among them.
  VersionFiles read(const Version& version, std::set<std::string> paths);

 private:
  /// A borrowed checkout that shows a version.
  struct Prepared {
    std::shared_ptr<Scratch> scratch;
    Compiler& compiler;
  };

  Prepared prepare(const Version& version);
  std::optional<Trial> cached(Compiler& compiler, const Variation& variation);
  Evaluation evaluation_of(Trial trial, const Prepared& prepared) const;

  CompilePool& pool_;
  ReplayableUnit unit_;
  std::string former_source_;
  std::mutex mutex_;
  std::map<const Scratch*, Compiler> compilers_;
};

}  // namespace regblame::replay
