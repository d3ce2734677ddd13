// AMD's GPUs, whose metrics are in the code objects that LLVM makes for them.

#include <fmt/format.h>

#include "targets/amd/assembly.hpp"
#include "targets/amd/code_object.hpp"
#include "targets/amd/instructions.hpp"
#include "targets/amd/occupancy.hpp"
#include "targets/amd/remarks.hpp"

namespace regblame::targets::amd {
namespace {

Strings amd_metrics_in_words(const Kernel& kernel) {
  Strings lines;
  if (kernel[metric::agprs] > 0) {
    lines.push_back(
        fmt::format("AGPRs: {} for each thread. They are for matrix instructions, or take spills. From gfx90a on they "
                    "share the VGPRs' file, and an object's count of VGPRs includes them.",
                    kernel[metric::agprs].value_or(0)));
  }
  if (const MetricValue sgprs = kernel[metric::sgprs])
    lines.push_back(fmt::format("SGPRs: {} for each wave. They hold values that all its lanes share.", *sgprs));
  if (value_of(kernel, metric::spilled_registers) > 0) {
    lines.push_back(
        fmt::format("Spills: {} VGPRs and {} SGPRs, not counting the functions that it calls. VGPRs go to scratch or "
                    "to AGPRs, and SGPRs to lanes of a VGPR. The compiler gives no bytes for them.",
                    kernel[metric::vgpr_spills].value_or(0), kernel[metric::sgpr_spills].value_or(0)));
  }
  if (kernel[metric::stack_bytes] > 0) {
    lines.push_back(fmt::format(
        "Scratch: {} bytes of GPU memory for each lane. It holds spills, arrays indexed at run time and call frames.",
        kernel[metric::stack_bytes].value_or(0)));
  }
  if (kernel[metric::shared_bytes] > 0)
    lines.push_back(fmt::format("LDS: {} bytes for each block. A launch may add dynamic LDS.",
                                kernel[metric::shared_bytes].value_or(0)));
  if (const MetricValue lanes = kernel[metric::wavefront_size])
    lines.push_back(fmt::format("A wave has {} lanes.", *lanes));
  return lines;
}

class Amd : public Target {
 public:
  bool owns(const Kernel& kernel) const override {
    return kernel.arch.starts_with("gfx") || kernel[metric::sgprs] || kernel[metric::vgpr_spills] ||
           kernel[metric::stated_waves] || kernel[metric::agprs];
  }

  const Vocabulary& vocabulary() const override {
    static const Vocabulary words{
        .resident = "wave",
        .holder = "SIMD",
        .warp = "wave",
        .block_holder = "CU",
        .shared_memory = "LDS",
        .registers_heading = "VGPRs",
        .spills = metric::spilled_registers,
        .own_metrics = {metric::spilled_registers, metric::sgprs, metric::agprs, metric::vgpr_spills,
                        metric::sgpr_spills, metric::wavefront_size, metric::stated_waves},
        .terms = {{metric::registers, {"VGPRs", "VGPRs"}},
                  {metric::stack_bytes, {"scratch", "bytes of scratch"}},
                  {metric::shared_bytes, {"LDS", "bytes of LDS"}}}};
    return words;
  }

  MetricValue most_registers(std::string_view arch) const override { return most_vgprs(arch); }
  Strings read_out(const Kernel& kernel) const override { return amd_metrics_in_words(kernel); }

  std::optional<std::string> canonical_arch(std::string_view) const override { return std::nullopt; }
  std::string known_architectures() const override { return processors_in_table(); }

  std::optional<Occupancy> occupancy(const Kernel& kernel, std::int64_t threads) const override {
    return calculate_waves(kernel, threads);
  }

  std::vector<OccupancyThreshold> occupancy_thresholds(const Kernel& kernel, std::int64_t threads) const override {
    return calculate_wave_thresholds(kernel, threads);
  }

  std::optional<std::int64_t> threads_per_sm(std::string_view arch) const override { return resident_lanes(arch); }

  /// In relocatable code, a kernel that is local to its file gets a hash of the command after its name.
  std::string_view plain_symbol(std::string_view symbol) const override {
    for (const std::string_view mark : {".intern.", ".static."}) symbol = symbol.substr(0, symbol.find(mark));
    return symbol;
  }

  bool is_unstable_scope(std::string_view) const override { return false; }
  std::optional<LoopSymbol> loop_in(std::string_view) const override { return std::nullopt; }

  // No flag is added, so the compiler prints no report, and a link's metrics stand as they are.
  Report parse_report(std::string_view, bool) const override { return {}; }
  std::string without_report(std::string_view output, ShownReports) const override { return std::string(output); }
  std::string report_in(std::string_view) const override { return {}; }
  Strings report_words() const override { return {}; }
  Kernels final_kernels(const Report& report) const override { return report.compiled; }

  Kernel linked_kernel(const Kernel& link, const Kernel*, const std::string&,
                       const std::vector<DeviceFunction>&) const override {
    return link;
  }

  std::optional<std::string> meaning_of_note(const std::string&) const override { return std::nullopt; }
  void read_binary(Kernels&, std::string_view) const override {}
  bool holds_unlinked_code(std::string_view object) const override { return holds_bitcode(object); }

  Inspection inspect(std::string_view bytes, const std::string& name, const ToolRunner&) const override {
    std::optional<Kernels> kernels;
    try {
      kernels = kernels_in_binary(bytes);
    } catch (const std::runtime_error& error) {
      if (!contains(bytes, "amdgcn") && !contains(bytes, "CCOB")) return {};
      throw std::runtime_error(name + ": " + error.what());
    }
    if (!kernels)
      return contains(bytes, "NumVgprs: ") || contains(bytes, "amdhsa.kernels:") ? parse_assembly(bytes)
                                                                                 : parse_remarks(bytes);
    if (kernels->empty() && holds_bitcode(bytes))
      throw std::runtime_error(name + " holds bitcode, as -fgpu-rdc makes it; inspect what it is linked into");
    return {.kernels = std::move(*kernels)};
  }

  std::vector<Explanation> explain(const Kernels& kernels, std::string_view, const ToolRunner&,
                                   const FileNamer&) const override {
    std::vector<Explanation> found;
    for (const Kernel& kernel : kernels) {
      found.push_back({.kernel = kernel});
      found.back().analysis.notes = {
          "Which lines hold its registers, or spill, cannot be shown yet for an AMD GPU. 'regblame bisect' names the "
          "lines behind a rise."};
    }
    return found;
  }

  std::vector<KernelCode> read_assembly(std::string_view text, const UserFile& user_file) const override {
    return read_instructions(text, user_file);
  }

  std::string cap_annotation(std::int64_t, std::int64_t resident) const override {
    return fmt::format("__attribute__((amdgpu_waves_per_eu({})))", resident);
  }

  std::vector<Tool> tools() const override { return {}; }
};

}  // namespace

const Target& target() {
  static const Amd amd;
  return amd;
}

}  // namespace regblame::targets::amd
