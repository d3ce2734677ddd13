#include <fmt/core.h>

#include "cli/commands/commands.hpp"
#include "model/target.hpp"
#include "output/text/diagnostics.hpp"
#include "output/text/records.hpp"
#include "output/text/wording.hpp"
#include "targets/registry.hpp"

namespace regblame::cli {

Exit run_occupancy(Session& session, const OccupancyOptions& options) {
  if (session.options().arch.empty()) throw std::runtime_error("--arch is required; see 'regblame occupancy --help'");
  Kernel kernel;
  kernel.arch = targets::canonical_arch(session.options().arch);
  kernel[metric::registers] = options.registers;
  kernel[metric::shared_bytes] = options.shared;
  if (const MetricValue most = targets::target_of(kernel).most_registers(kernel.arch);
      most && options.registers > *most)
    throw std::runtime_error(fmt::format("--registers: a thread has at most {} on {}", *most, kernel.arch));
  const analysis::BlockSize block{options.threads, analysis::BlockOrigin::given};
  const auto occupancy = analysis::occupancy_of(kernel, block);
  const auto thresholds = analysis::occupancy_thresholds(kernel, block);
  if (options.format == Format::json) {
    const Json listed = Json::list(
        thresholds, [&](const OccupancyThreshold& threshold) { return json_of_threshold(kernel, threshold); });
    print_json_object(json_of_occupancy(kernel, block).add({{"arch", kernel.arch}, {"steps", listed}}));
  }
  if (!occupancy) {
    Strings known;
    for (const Target* target : targets::all_targets()) known.push_back(target->known_architectures());
    throw std::runtime_error(fmt::format("the limits of '{}' are unknown; those of {} are known",
                                         session.options().arch, join(known, " and ")));
  }
  if (options.format == Format::json) return fine;

  say(fmt::format("{}, {} {}, {}", kernel.arch, options.registers, analysis::unit_of(kernel, metric::registers),
                  consequence(nullptr, kernel, block)),
      Tone::strong);
  if (occupancy->launches)
    say(fmt::format("occupancy {:.3g}%, limited by {}", 100 * occupancy->share, limiter_in_words(kernel, *occupancy)));
  Table table{{{analysis::unit_of(kernel, metric::registers) + " up to", Content::number},
               {occupancy_title(kernel), Content::number},
               {""}}};
  for (const OccupancyThreshold& threshold : thresholds) {
    table.rows.push_back({std::to_string(threshold.registers), std::to_string(threshold.resident),
                          threshold.resident == occupancy->resident ? "<- now" : ""});
  }
  print_table(table, options.format);
  return fine;
}

}  // namespace regblame::cli
