#include <fmt/core.h>

#include <algorithm>

#include "cli/commands/commands.hpp"
#include "output/text/consequence.hpp"
#include "output/text/kernel_tables.hpp"
#include "output/text/records.hpp"
#include "output/text/wording.hpp"

namespace regblame::cli {

namespace {

/// The metrics are shown even while regblame.toml has a mistake in it.
analysis::BlockSize block_size_despite_errors(Session& session, const Kernel& kernel) {
  try {
    return session.block_size(kernel);
  } catch (const analysis::FileError&) {
    return analysis::worst_of(analysis::block_sizes_of(kernel, {}, {}), kernel, nullptr);
  }
}

/// Those for which it is not known come last.
void sort_by(const std::string& order, Kernels& kernels, Session& session) {
  if (order == "time") {
    sort_by_key_descending(kernels, share_of_time);
    if (!kernels.empty() && !share_of_time(kernels.front()))
      throw std::runtime_error("no time is known; 'regblame run -- COMMAND' records it");
  } else if (order == "occupancy") {
    sort_by_key_descending(kernels, [&](const Kernel& kernel) -> std::optional<double> {
      const analysis::BlockSize block = block_size_despite_errors(session, kernel);
      const auto occupancy = analysis::occupancy_of(
          kernel, block.origin == analysis::BlockOrigin::assumed ? analysis::BlockSize{128} : block);
      if (!occupancy) return std::nullopt;
      return occupancy->launches ? -occupancy->share : 0;
    });
  } else {
    const Metric metric = parse_metric(order);
    sort_by_key_descending(kernels, [&](const Kernel& kernel) { return analysis::value_for(kernel, metric); });
  }
}

MoreColumns launch_columns(Session& session, Format format) {
  const auto titles = [](const Kernel& first) {
    return std::vector<Column>{{"threads", Content::number},
                               {occupancy_title(first), Content::number},
                               {"occupancy", Content::number},
                               {"time", Content::number}};
  };
  const auto cells = [&session, format](const Kernel& kernel) {
    std::vector<Cell> row;
    add_occupancy_cells(row, kernel, block_size_despite_errors(session, kernel), format);
    const std::optional<double> share = share_of_time(kernel);
    row.emplace_back(share ? fmt::format("{:.1f}%", 100 * *share) : "");
    return row;
  };
  return {titles, cells};
}

void print_unmeasured_units(const analysis::Snapshot& snapshot, Format format) {
  Table table{{{"source"}, {"why", Content::answer}}};
  for (const Unknown& unit : snapshot.unmeasured) table.rows.push_back({unit.source, unit.reason});
  print_table(table, format);
  if (table.rows.empty()) print_remark("every unit is measured", format);
}

}  // namespace

Exit run_show(Session& session, const ShowOptions& options) {
  const std::string commit = session.commit(options.revision);
  const std::string order = lowercase(options.sort);
  const bool is_by_launches = order == "time" || order == "occupancy";
  session.require_source(commit);
  auto snapshot = session.ask(
      protocol::Show{session.scope(options.kernel), commit, options.format == Format::json || is_by_launches});
  if (snapshot.build.empty()) note(how_to_begin);
  if (!snapshot.build.empty() && snapshot.kernels.empty() && !(options.kernel + session.options().arch).empty())
    note(session.why_unmatched(options.kernel, commit));
  sort_worst_first(snapshot.kernels);
  if (!order.empty()) sort_by(order, snapshot.kernels, session);
  const auto has_unknown_spills = [](const Kernel& kernel) { return !analysis::spills_of(kernel); };
  if (const auto unknown = std::ranges::count_if(snapshot.kernels, has_unknown_spills); options.spilling && unknown > 0)
    note(fmt::format("whether {} more spill is not known", unknown));
  if (options.spilling)
    std::erase_if(snapshot.kernels, [](const Kernel& kernel) { return !(analysis::spills_of(kernel) > 0); });
  const std::size_t count = snapshot.kernels.size();
  if (options.top > 0) snapshot.kernels.resize(std::min(count, static_cast<std::size_t>(options.top)));
  if (options.format == Format::json) {
    print_json({{"build", Json::known(snapshot.build)},
                {"commit", Json::known(commit)},
                {"kernels", Json::list(snapshot.kernels,
                                       [&](const Kernel& kernel) {
                                         return json_of_kernel(kernel, block_size_despite_errors(session, kernel));
                                       })},
                {"unmeasured", Json::list(snapshot.unmeasured, json_of_unmeasured)},
                {"unsure", Json::list(snapshot.unsure, json_of_unmeasured)}});
    return fine;
  }
  if (options.unmeasured) {
    print_unmeasured_units(snapshot, options.format);
    return fine;
  }
  if (!snapshot.build.empty() && options.format != Format::csv) {
    const std::string others =
        snapshot.other_builds.empty() ? "" : fmt::format(" (also: {})", join(snapshot.other_builds, ", "));
    std::string what = count_of(count, options.spilling ? "spilling kernel" : "kernel");
    if (snapshot.kernels.size() < count) what = fmt::format("{} of {}", snapshot.kernels.size(), what);
    if (!options.kernel.empty()) what += fmt::format(" like '{}'", options.kernel);
    if (!options.source_glob.empty()) what += fmt::format(" from '{}'", options.source_glob);
    print_remark(fmt::format("{} in {}, build '{}'{}", what, revision_name(commit), snapshot.build, others),
                 options.format, Tone::strong);
  }
  const bool is_grouped = !options.all && options.kernel.empty() && order.empty() && options.top == 0;
  print_kernels(snapshot.kernels, options.format, is_grouped,
                is_by_launches ? launch_columns(session, options.format) : MoreColumns{});
  print_unmeasured(snapshot.unmeasured, "", options.format, "--unmeasured");
  std::erase_if(snapshot.unsure, [](const Unknown& unit) { return unit.kind != UnknownKind::other_checkout; });
  print_unmeasured(snapshot.unsure, " here", options.format);
  return fine;
}

}  // namespace regblame::cli
