#pragma once
// The fields of what is stored: recipes, spooled records, relocatable objects and trials.

#include "model/measurement.hpp"
#include "protocol/fields.hpp"

namespace regblame::protocol {

template <>
struct SharedList<TextList> {
  static constexpr std::size_t shortest = 4;
  static std::string key(const TextList& list) { return to_hex(list.digest()); }
};

/// Each metric is a field of its name.
template <>
struct Fields<Kernel> {
  static constexpr const char* name = "Kernel";
  static void for_each(auto& kernel, auto visit) {
    visit("symbol", kernel.symbol);
    visit("arch", kernel.arch);
    for (std::size_t row = 0; row < kernel.metrics.size(); ++row) {
      const MetricSpec& spec = metric_table()[row];
      if (spec.sum_of.empty()) visit(spec.name, kernel.metrics[row]);
    }
    visit("notes", kernel.notes);
    visit("stage", kernel.stage);
    visit("source", kernel.source);
    visit("variant", kernel.variant);
    visit("toolchain", kernel.toolchain);
    visit("basis", kernel.basis);
    visit("debug", kernel.debug);
    visit("link_failed", kernel.link_failed);
    visit("measurement", kernel.measurement);
    visit("in_source", kernel.in_source);
    visit("in_run", kernel.in_run);
  }
};

REGBLAME_FIELDS(model, Digest, high, low);
REGBLAME_FIELDS(model, LaunchShape, threads, dynamic_shared_bytes);
REGBLAME_FIELDS(model, InSource, file, line, sites, has_dynamic_shared, largest_block_seen);
REGBLAME_FIELDS(model, Launch, threads, dynamic_shared_bytes, count, nanoseconds, deviation);
REGBLAME_FIELDS(model, InRun, launches, gpu, all_nanoseconds, is_of_this_compile);
REGBLAME_FIELDS(model, Directories, root, build_tree, toolkit);
REGBLAME_FIELDS(model, DeviceFunction, symbol, arch, frame_bytes, spill_bytes);
REGBLAME_FIELDS(model, ShownReports, of_compile, of_link);
REGBLAME_FIELDS(model, Measurement, time, build, source, output, flags, link_flags, toolchain, inputs, content,
                generated, build_files, head, origin, stage, imported, commit_only, problem, kernel_set, recipe,
                identity, build_config, build_code, checkout, made, build_scripts, architectures, milliseconds, code,
                in_scratch);
REGBLAME_FIELDS(model, DirectoryAlias, alias, directory);
REGBLAME_FIELDS(model, Invocation, toolchain, compiler, directory, source, flags, environment, aliases, cache);
REGBLAME_FIELDS(model, Recipe, user, machine, directories, compiles, link_flags);
REGBLAME_FIELDS(model, Record, measurement, kernels, recipe);
REGBLAME_FIELDS(model, LinkPart, record, functions, input_digests);

}  // namespace regblame::protocol
