#include <fmt/core.h>

#include "cli/commands/commands.hpp"
#include "output/kernel_tables.hpp"
#include "output/records.hpp"
#include "output/wording.hpp"

namespace regblame::cli {

namespace {

/// The figures are shown even while regblame.toml has a mistake in it.
core::BlockSize block_size_despite_errors(Session& session, const core::Kernel& kernel) {
  try {
    return session.block_size(kernel);
  } catch (const core::FileError&) {
    return core::worst_of(core::block_sizes_of(kernel, {}, {}), kernel, nullptr);
  }
}

}  // namespace

Exit run_show(Session& session, const ShowOptions& options) {
  const std::string commit = session.commit(options.revision);
  auto snapshot = session.ask(protocol::Show{session.scope(options.kernel), commit, options.format == Format::json});
  sort_worst_first(snapshot.kernels);
  if (snapshot.build.empty()) note(how_to_begin);
  if (options.format == Format::json) {
    print_json({{"build", Json::known(snapshot.build)},
                {"commit", Json::known(commit)},
                {"kernels", Json::list(snapshot.kernels,
                                       [&](const core::Kernel& kernel) {
                                         return json_of_kernel(kernel, block_size_despite_errors(session, kernel));
                                       })},
                {"unmeasured", Json::list(snapshot.unmeasured, json_of_unmeasured)},
                {"unsure", Json::list(snapshot.unsure, json_of_unmeasured)}});
    return fine;
  }
  if (!snapshot.build.empty() && options.format != Format::csv) {
    const std::string others =
        snapshot.other_builds.empty() ? "" : fmt::format(" (also: {})", core::join(snapshot.other_builds, ", "));
    const std::string matching = options.kernel.empty() ? "" : fmt::format(" like '{}'", options.kernel);
    print_remark(fmt::format("{}{} in {}, build '{}'{}", core::count_of(snapshot.kernels.size(), "kernel"), matching,
                             state_name(commit), snapshot.build, others),
                 options.format, Tone::strong);
  }
  print_kernels(snapshot.kernels, options.format, !options.all && options.kernel.empty());
  print_unmeasured(snapshot.unmeasured, "", options.format);
  std::erase_if(snapshot.unsure, [](const core::Unmeasured& unit) { return unit.lack != core::Lack::own_build; });
  print_unmeasured(snapshot.unsure, " here", options.format);
  return fine;
}

}  // namespace regblame::cli
