// try --compiler: what another toolkit makes of the working tree.

#include <fmt/format.h>

#include <algorithm>

#include "analysis/history/sides.hpp"
#include "cli/commands/commands.hpp"
#include "engines/tune/other_compiler.hpp"
#include "output/commands/comparison.hpp"
#include "output/text/records.hpp"

namespace regblame::cli {

Exit run_try_compiler(Session& session, const TryOptions& options) {
  if (options.sweep || options.with.size() > 1)
    throw std::runtime_error("--compiler takes at most one --with, and no --sweep");
  session.require_source();
  const CompiledBoth both = compile_with(session, {.program = options.compiler,
                                                   .flags = join(options.with, " "),
                                                   .pattern = options.pattern,
                                                   .jobs = static_cast<std::size_t>(options.jobs)});
  if (both.before.kernels.empty() && both.before.unmeasured.empty() && !options.pattern.empty())
    session.fail_unmatched(options.pattern);
  analysis::Comparison comparison = analysis::compare_sides(both.before, both.after, {session.budget().config.pairs});
  constexpr std::size_t few = 8;
  if (!options.all && comparison.compared > few) analysis::drop_unchanged(comparison);
  sort_worst_first(comparison.changes, session.block_sizes());

  if (options.format == Format::json) {
    const auto json_of = [&](const Kernel& kernel) {
      const analysis::BlockSize block = session.block_size(kernel);
      return json_of_kernel(kernel, block).add({{"occupancy", json_of_occupancy(kernel, block)}});
    };
    const std::string error = both.after.unmeasured.empty() ? "" : both.after.unmeasured.front().reason;
    const Json variant = Json::object({{"flags", join(options.with, " ")},
                                       {"compiler", options.compiler},
                                       {"toolchain", both.version},
                                       {"kernels", Json::list(both.after.kernels, json_of)},
                                       {"error", Json::known(error)}});
    print_json_object(Json::object({{"recorded", Json::list(both.before.kernels, json_of)},
                                    {"variants", Json::array({variant})},
                                    {"advice", Json()},
                                    {"notes", Json::array()}})
                          .merge(json_of_comparison(comparison, session.block_sizes())));
  } else {
    print_comparison(comparison,
                     {.heading = fmt::format("Build '{}' with {}", comparison.build, both.version),
                      .before = "as recorded",
                      .after = "with " + both.version,
                      .is_grouped = !options.all,
                      .is_of_one_revision = true},
                     options.format, session.block_sizes());
  }
  const auto is_intended = [](const Unknown& unit) { return unit.kind == UnknownKind::not_needed; };
  return both.before.unmeasured.empty() && std::ranges::all_of(both.after.unmeasured, is_intended) ? fine : cannot_tell;
}

}  // namespace regblame::cli
