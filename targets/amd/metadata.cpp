#include "targets/amd/metadata.hpp"

#include <nlohmann/json.hpp>

#include "targets/amd/basics.hpp"

namespace regblame::targets::amd {
namespace {

using nlohmann::json;

MetricValue value_in(const json& entry, const char* key) {
  constexpr std::uint64_t largest = std::uint64_t{1} << 40;
  const auto found = entry.find(key);
  if (found == entry.end() || !found->is_number_unsigned() || found->get<std::uint64_t>() > largest)
    return std::nullopt;
  return found->get<std::int64_t>();
}

}  // namespace

Kernel kernel_of_entry(const json& entry, const std::string& arch) {
  Kernel kernel;
  kernel.symbol = entry.at(".name").get<std::string>();
  kernel.arch = arch;
  kernel[metric::registers] = value_in(entry, ".vgpr_count");
  kernel[metric::agprs] = value_in(entry, ".agpr_count");
  kernel[metric::sgprs] = value_in(entry, ".sgpr_count");
  kernel[metric::vgpr_spills] = value_in(entry, ".vgpr_spill_count");
  kernel[metric::sgpr_spills] = value_in(entry, ".sgpr_spill_count");
  kernel[metric::stack_bytes] = value_in(entry, ".private_segment_fixed_size");
  kernel[metric::shared_bytes] = value_in(entry, ".group_segment_fixed_size");
  kernel[metric::wavefront_size] = value_in(entry, ".wavefront_size");
  // Only these have AGPRs, and a compiler before LLVM 15 does not count them.
  const bool has_agprs = arch.starts_with("gfx908") || arch.starts_with("gfx90a") || arch.starts_with("gfx94") ||
                         arch.starts_with("gfx95");
  if (!has_agprs && !kernel[metric::agprs]) kernel[metric::agprs] = 0;
  // With no __launch_bounds__ it is the largest block of all.
  if (const MetricValue threads = value_in(entry, ".max_flat_workgroup_size"); threads < largest_block)
    kernel[metric::launch_bound] = threads;
  const json mode = entry.value(".workgroup_processor_mode", json());
  if (mode == 0 || mode == false) kernel[metric::cu_mode] = 1;
  if (entry.value(".uses_dynamic_stack", false)) kernel.notes.emplace_back(dynamic_stack_note);
  return kernel;
}

std::string arch_in(std::string_view target_id) {
  return std::string(target_id.substr(std::min(target_id.find("gfx"), target_id.size())));
}

}  // namespace regblame::targets::amd
