#include "replay/gate/other_toolchain.hpp"

#include "replay/backfill.hpp"

namespace regblame::replay {

std::string recompile_with_heads_toolchain(const core::ManifestUnit& base, const core::ManifestUnit& head,
                                           const fs::path& root, const std::string& commit,
                                           core::RecompiledKernels& recompiled) {
  if (!base.record.recipe || !head.record.recipe) return "its command was not recorded on this machine";
  core::ReplayableUnit unit{
      .measurement = base.record.measurement, .variant = base.variant, .recipe = *base.record.recipe, .kernels = {}};
  const core::Invocation& heads = head.record.recipe->compiles.at(0);
  const std::string old_toolkit = std::exchange(unit.recipe.folders.toolkit, head.record.recipe->folders.toolkit);
  for (core::Invocation& invocation : unit.recipe.compiles) {
    if (invocation.toolchain != heads.toolchain) return "the two compilers do not take the same flags";
    invocation.compiler = heads.compiler;
    invocation.environment = heads.environment;
    for (std::string& entry : invocation.environment)
      entry = core::replace_all(entry, head.record.recipe->folders.root, unit.recipe.folders.root);
    for (std::string& flag : invocation.flags)
      flag = core::replace_folder(flag, old_toolkit, unit.recipe.folders.toolkit);
  }
  Scratch scratch(root);
  Compiler compiler(std::move(unit), scratch);
  core::Trial trial;
  try {
    compiler.prepare({commit});
    trial = compiler.compile({});
  } catch (const std::runtime_error& error) {
    trial.errors = error.what();
  }
  if (!trial.errors.empty()) return first_error(trial.errors);
  const core::Kernels& own = base.record.kernels;
  const core::Kernels again = core::described(std::move(trial.kernels), base.record.measurement, base.variant, false);
  for (const core::KernelPair& pair : core::pair_kernels(own, again)) {
    core::Kernel& kernel = recompiled[key_of(own[pair.before])] = own[pair.before];
    kernel.figures = again[pair.after].figures;
  }
  return {};
}

}  // namespace regblame::replay
