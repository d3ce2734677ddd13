// NVIDIA's GPUs, whichever compiler drives ptxas and nvlink.

#include "model/kernel_name.hpp"
#include "targets/nvidia/cubin.hpp"
#include "targets/nvidia/inspection.hpp"
#include "targets/nvidia/occupancy.hpp"
#include "targets/nvidia/ptx.hpp"
#include "targets/nvidia/ptxas.hpp"
#include "targets/nvidia/reading.hpp"
#include "targets/nvidia/report_line.hpp"
#include "targets/nvidia/symbols.hpp"

namespace regblame::targets::nvidia {
namespace {

class Nvidia : public Target {
 public:
  bool owns(const Kernel& kernel) const override { return kernel.arch.starts_with("sm_"); }

  const Vocabulary& vocabulary() const override {
    static const Vocabulary words{.resident = "block",
                                  .holder = "SM",
                                  .warp = "warp",
                                  .block_holder = "SM",
                                  .shared_memory = "shared memory",
                                  .registers_heading = "Registers (REG)",
                                  .spills = metric::spill_bytes,
                                  .own_metrics = {metric::spill_bytes}};
    return words;
  }

  /// From the programming guide's table of technical specifications.
  MetricValue most_registers(std::string_view arch) const override {
    const std::optional<int> number = arch_number(arch);
    if (!number) return std::nullopt;
    if (*number < 20) return 128;
    return *number <= 30 ? 63 : 255;
  }

  Strings read_out(const Kernel& kernel) const override { return metrics_in_words(kernel); }

  std::optional<std::string> canonical_arch(std::string_view typed) const override {
    if (typed.starts_with("sm")) typed.remove_prefix(2);
    if (typed.empty() || !is_digit(typed[0])) return std::nullopt;
    return "sm_" + std::string(typed);
  }

  std::string known_architectures() const override { return architectures_in_table(); }

  std::optional<Occupancy> occupancy(const Kernel& kernel, std::int64_t threads) const override {
    return calculate_occupancy(kernel, threads);
  }

  std::vector<OccupancyThreshold> occupancy_thresholds(const Kernel& kernel, std::int64_t threads) const override {
    return calculate_thresholds(kernel, threads);
  }

  std::optional<std::int64_t> threads_per_sm(std::string_view arch) const override { return resident_threads(arch); }

  std::string_view plain_symbol(std::string_view symbol) const override { return without_static_prefix(symbol); }
  bool is_unstable_scope(std::string_view name) const override { return is_version_namespace(name); }
  std::optional<LoopSymbol> loop_in(std::string_view symbol) const override { return parse_loop(symbol); }

  Report parse_report(std::string_view text, bool separate_functions) const override {
    return nvidia::parse_report(text, separate_functions);
  }

  std::string without_report(std::string_view output, ShownReports shown) const override {
    return nvidia::without_report(output, shown);
  }

  std::string report_in(std::string_view output) const override {
    std::string report;
    for (const std::string_view line : lines_of(output)) {
      if (classify_line(line).kind != LineKind::other) report += line;
    }
    return report;
  }

  Strings report_words() const override { return {"ptxas", "nvlink", "stack frame"}; }
  Kernels final_kernels(const Report& report) const override { return nvidia::final_kernels(report); }

  Kernel linked_kernel(const Kernel& link, const Kernel* compile, const std::string& arch,
                       const std::vector<DeviceFunction>& functions) const override {
    Kernel kernel = nvidia::linked_kernel(link, compile, arch);
    if (kernel[metric::callee_spill_bytes] == 0) charge_callees(kernel, functions);
    return kernel;
  }

  bool is_over_cap(const std::string& link_error) const override {
    return contains(link_error, "with max regcount of");
  }

  std::optional<std::string> meaning_of_note(const std::string& note) const override {
    if (!contains(note, "statically determined")) return std::nullopt;
    return "The stack's size is unknown, as with recursion. If it overflows, raise cudaLimitStackSize.";
  }

  void read_binary(Kernels& kernels, std::string_view binary) const override { add_launch_bounds(kernels, binary); }

  bool holds_unlinked_code(std::string_view object) const override {
    return contains(object, "__nv_relfatbin") || (contains(object, ".llvm.offloading") && contains(object, "nvptx64"));
  }

  Inspection inspect(std::string_view bytes, const std::string& name, const ToolRunner& run) const override {
    return inspect_file(bytes, name, run);
  }

  std::vector<Explanation> explain(const Kernels& kernels, std::string_view binary, const ToolRunner& run,
                                   const FileNamer& name_file) const override {
    return explain_code(kernels, binary, run, name_file);
  }

  std::vector<KernelCode> read_assembly(std::string_view text, const UserFile& user_file) const override {
    return read_ptx(text, user_file);
  }

  std::string cap_annotation(std::int64_t registers, std::int64_t) const override {
    return "__maxnreg__(" + std::to_string(registers) + ")";
  }

  std::vector<Tool> tools() const override {
    return {{.name = "nvdisasm",
             .without_it = "'explain' names no source lines",
             .remedy = "install the toolkit's cuda-nvdisasm package"},
            {.name = "cuobjdump",
             .without_it = "'inspect' reads no binaries",
             .remedy = "install the toolkit's cuda-cuobjdump package"}};
  }
};

}  // namespace

std::optional<int> arch_number(std::string_view arch) {
  if (!arch.starts_with("sm_")) return std::nullopt;
  if (arch.ends_with('a') || arch.ends_with('f')) arch.remove_suffix(1);
  const auto number = to_integer(arch.substr(3));
  if (!number || *number <= 0 || *number >= 10000) return std::nullopt;
  return static_cast<int>(*number);
}

const Target& target() {
  static const Nvidia nvidia;
  return nvidia;
}

std::string readable_name(std::string_view symbol) {
  const Target* const own[] = {&target()};
  return read_symbol(symbol, own).readable;
}

}  // namespace regblame::targets::nvidia
