#include "engines/what_if.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "output/text/kernel_tables.hpp"
#include "output/text/wording.hpp"

namespace regblame::engines {

using namespace output;

std::optional<Subject> subject_of(Session& session, const std::string& text) {
  const analysis::Pattern pattern(text);
  auto units = session.ask(protocol::Replayable{session.scope(text)});
  Kernels kernels;
  for (const ReplayableUnit& unit : units) {
    if (!system::is_present(session.project().root / unit.measurement.source)) continue;
    std::ranges::copy_if(unit.kernels, std::back_inserter(kernels),
                         [&](const Kernel& kernel) { return pattern.matches(kernel.symbol); });
  }
  if (kernels.empty()) return std::nullopt;
  pattern.keep_named(kernels, &Kernel::symbol);
  sort_worst_first(kernels);
  const auto unit = std::ranges::find_if(units, [&](const ReplayableUnit& u) {
    return u.measurement.source == kernels[0].source && u.variant == kernels[0].variant;
  });
  const std::size_t elsewhere = std::erase_if(kernels, [&](const Kernel& kernel) {
    return kernel.source != unit->measurement.source || kernel.variant != unit->variant;
  });
  if (elsewhere > 0)
    note(fmt::format("looking at {}; the pattern also matches {} in other units", unit->measurement.source,
                     count_of(elsewhere, "kernel")));
  return Subject{*unit, std::move(kernels),
                 replay::working_version(session.project().root, session.head(), unit->measurement.inputs.items())};
}

Subject subject_for(Session& session, const Kernel& kernel) {
  protocol::Scope scope = session.scope(kernel.symbol);
  scope.arch.clear();
  for (const ReplayableUnit& unit : session.ask(protocol::Replayable{scope})) {
    if (unit.measurement.source == kernel.source && unit.variant == kernel.variant)
      return {unit,
              {kernel},
              replay::working_version(session.project().root, session.head(), unit.measurement.inputs.items())};
  }
  session.fail_unreplayable(brief_name(kernel));
}

replay::Variation variation_of(const std::string& typed, const ReplayableUnit& unit, const std::string& arch) {
  const toolchains::Toolchain& toolchain = toolchains::toolchain_named(unit.recipe.compiles.at(0).toolchain);
  toolchains::CommandContext context = toolchains::plain_context();
  context.resolve = [](const std::string& path) { return system::real_path(path).string(); };
  context.read_file = [](const std::string& path) { return system::read_file(path); };
  const toolchains::CompileCommand parsed = toolchain.parse(split_words(typed), context);
  if (parsed.host_sources > 0 || !parsed.sources.empty() || !parsed.objects.empty()) {
    throw std::runtime_error(fmt::format("--with takes {} flags, and '{}' has a word that is none",
                                         toolchain.traits().usual_programs.front(), typed));
  }
  replay::Variation variation{parsed.architectures.empty() ? arch : parsed.architectures[0], parsed.flags};
  const auto is_architecture_flag = [&](const std::string& flag) { return toolchain.is_architecture_flag(flag); };
  if (std::erase_if(variation.flags, is_architecture_flag) > 0 && parsed.architectures.size() != 1) {
    throw std::runtime_error(
        fmt::format("'{}' must name one real architecture, such as -arch=sm_90; give another --with for each", typed));
  }
  return variation;
}

}  // namespace regblame::engines
