#include "engines/gate/other_toolchain.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "output/text/wording.hpp"
#include "replay/record.hpp"

namespace regblame::engines {
namespace {

const ManifestUnit& manifest_unit_of(const Kernel& kernel, const Manifest& manifest) {
  return *std::ranges::find_if(manifest.units, [&](const ManifestUnit& unit) {
    return unit.record.measurement.source == kernel.source && unit.variant == kernel.variant;
  });
}

/// `root` is the checkout that has the unit's generated files. Returns why it cannot be done, or nothing.
std::string recompile_with_heads_toolchain(const ManifestUnit& base, const ManifestUnit& head, const fs::path& root,
                                           const std::string& commit, analysis::RecompiledKernels& recompiled) {
  if (!base.record.recipe || !head.record.recipe) return "its command was not recorded on this machine";
  ReplayableUnit unit{
      .measurement = base.record.measurement, .variant = base.variant, .recipe = *base.record.recipe, .kernels = {}};
  const Invocation& heads = head.record.recipe->compiles.at(0);
  const std::string old_toolkit =
      std::exchange(unit.recipe.directories.toolkit, head.record.recipe->directories.toolkit);
  for (Invocation& invocation : unit.recipe.compiles) {
    if (invocation.toolchain != heads.toolchain) return "the two compilers do not take the same flags";
    invocation.compiler = heads.compiler;
    invocation.environment = heads.environment;
    for (std::string& entry : invocation.environment)
      entry = replace_all(entry, head.record.recipe->directories.root, unit.recipe.directories.root);
    for (std::string& flag : invocation.flags)
      flag = replace_directory(flag, old_toolkit, unit.recipe.directories.toolkit);
  }
  replay::CompilePool pool(root);
  const replay::Evaluation evaluation = evaluate_base(pool, unit, commit);
  if (!evaluation.compiles()) return replay::first_error(evaluation.trial.errors);
  const Kernels& own = base.record.kernels;
  const Kernels& again = evaluation.kernels;
  for (const analysis::KernelPair& pair : analysis::pair_kernels(own, again)) {
    Kernel& kernel = recompiled[key_of(own[pair.before])] = own[pair.before];
    kernel.metrics = again[pair.after].metrics;
  }
  return {};
}

}  // namespace

analysis::RecompiledKernels recompile_base(Sides& sides, const fs::path& project_root, const std::string& base_commit,
                                           const std::vector<analysis::Change>& changes,
                                           const std::vector<analysis::Violation>& losses) {
  std::set<Strings> excused;
  for (const analysis::Violation& loss : losses) {
    if (loss.leniency == analysis::Leniency::base_of_other_toolchain) excused.insert(key_of(loss.kernel));
  }
  analysis::RecompiledKernels recompiled;
  std::map<const ManifestUnit*, std::string> errors;
  for (const analysis::Change& change : changes) {
    if (!change.after || !excused.contains(key_of(*change.after)) ||
        change.cause.kind == analysis::CauseKind::toolchain)
      continue;
    const ManifestUnit& unit = manifest_unit_of(change.before.value(), sides.base.manifest);
    const auto [error, is_new] = errors.try_emplace(&unit, "its generated files are gone");
    if (is_new && (sides.base.build || !reads_generated_files(unit.record.measurement))) {
      const fs::path& root = sides.base.build ? sides.base.build->root() : project_root;
      const ManifestUnit& head = manifest_unit_of(*change.after, sides.head.manifest);
      error->second = recompile_with_heads_toolchain(unit, head, root, base_commit, recompiled);
      if (unit.record.recipe) sides.coverage.compiles += unit.record.recipe->compiles.size();
    }
    if (recompiled.contains(key_of(*change.before))) continue;
    sides.add_unknown(
        UnknownKind::needs_build,
        fmt::format("{} got worse, by this change or by the toolchain: the base was built with {}, and the new one "
                    "cannot compile it: {}",
                    output::brief_name(*change.after), change.cause.toolchain_before,
                    error->second.empty() ? "it gives no such kernel" : error->second));
  }
  return recompiled;
}

}  // namespace regblame::engines
