#include "daemon/compile/verdict.hpp"

#include <set>

#include "core/names/name.hpp"

namespace regblame::daemon {
namespace {

/// One compile sees only its own kernels. Another file's allowance is at hand only for a kernel of the same name,
/// or if that file is gone.
std::vector<core::Allowance> allowances_at_hand(const std::vector<core::Allowance>& all, const core::Kernels& kernels,
                                                const fs::path& root) {
  if (all.empty()) return {};
  std::set<std::string> sources;
  std::set<std::string> names;
  for (const core::Kernel& kernel : kernels) {
    sources.insert(kernel.source);
    names.insert(core::parse_name(kernel.symbol).base);
  }
  std::vector<core::Allowance> found;
  for (const core::Allowance& allowance : all) {
    const core::Kernel& kernel = allowance.kernel;
    if (sources.contains(kernel.source) || names.contains(core::parse_name(kernel.symbol).base) ||
        !system::is_present(root / kernel.source)) {
      found.push_back(allowance);
    }
  }
  return found;
}

}  // namespace

void add_judgement(protocol::Verdict& verdict, const Job& job, const core::Kernels& kernels, Workspace& workspace) {
  const system::Environment& environment = job.request->environment;
  const std::string level = system::variable(environment, "REGBLAME_BUDGET");
  std::optional<core::Level> overriding;
  try {
    overriding = core::parse_level_variable(level);
    if (overriding == core::Level::off) return;
    const auto files = workspace.budget();
    const core::Budget budget{
        core::with_variables(files->config, system::variable(environment, "REGBLAME_MAX_REGISTERS"), level),
        allowances_at_hand(files->allowances, kernels, workspace.root())};
    const core::Judgement judgement = core::judge(kernels, budget);
    verdict.err += core::diagnostics_for(judgement.violations);
    verdict.fail = judgement.fails();
  } catch (const core::FileError& error) {
    verdict.fail = overriding != core::Level::warn;
    verdict.err += (verdict.fail ? error.what() : core::replace_all(error.what(), ": error: ", ": warning: ")) + "\n";
  }
  if (!verdict.fail) return;
  for (const std::string& source : job.command.sources.empty() ? core::Strings{""} : job.command.sources) {
    verdict.remove.push_back(core::output_for(job.command, source));
  }
}

}  // namespace regblame::daemon
