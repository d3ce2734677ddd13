#include "toolchains/hip/toolchain.hpp"

#include <algorithm>
#include <set>

#include "system/files.hpp"
#include "targets/amd/code_object.hpp"
#include "toolchains/clang/toolchain.hpp"
#include "toolchains/samples.hpp"

namespace regblame::toolchains::hip {
namespace {

std::optional<Kernels> kernels_in_file(const std::string& path) {
  constexpr std::size_t largest = std::size_t{4} << 30;
  if (!system::stamp_of(path.c_str()).value_or(system::FileStamp{}).regular) return std::nullopt;
  return targets::amd::kernels_in_binary(system::read_file(path, largest));
}

/// What an object brought to a link as finished code was measured at its own compile.
void drop_finished(Kernels& kernels, const CompileCommand& command) {
  Strings files = command.objects;
  for (const std::string& library : command.libraries) {
    for (const std::string& directory : command.library_directories)
      files.push_back(directory + "/lib" + library + ".a");
  }
  std::multiset<std::string> finished;
  for (const std::string& file : files) {
    for (const Kernel& kernel : kernels_in_file(file).value_or(Kernels{}))
      finished.insert(kernel.arch + kernel.symbol + metrics_key(kernel));
  }
  std::erase_if(kernels, [&](const Kernel& kernel) {
    return !finished.extract(kernel.arch + kernel.symbol + metrics_key(kernel)).empty();
  });
}

class Hip : public Toolchain {
 public:
  Hip()
      : Toolchain({.name = "hip",
                   .target = &targets::amd::target(),
                   .usual_programs = {"hipcc", "amdclang++"},
                   .variables = {"HIP_PATH", "ROCM_PATH", "HIP_CLANG_PATH", "DEVICE_LIB_PATH", "HIP_DEVICE_LIB_PATH"},
                   .flag_variables = {"HIPCC_COMPILE_FLAGS_APPEND", "HIPCC_LINK_FLAGS_APPEND", "HCC_AMDGPU_TARGET"},
                   .has_metrics_in_output = true,
                   .writes_assembly = true}) {}

  /// Not hipcc, which may have nvcc behind it.
  bool owns(std::string_view name) const override { return name == "amdclang++" || name == "amdclang"; }

  std::optional<std::string> version_in(std::string_view output) const override {
    const auto clang = between(output, "clang version ", "\n");
    if (!clang) return std::nullopt;
    std::string compiler = (contains(output, "AMD clang version") ? "amdclang " : "clang ") +
                           std::string(clang->substr(0, clang->find(' ')));
    // Several releases of ROCm have one version of clang.
    if (const std::size_t release = clang->find(" roc-"); release != std::string_view::npos)
      compiler += " " + split(clang->substr(release), " )").front();
    const auto hip = between(output, "HIP version: ", "\n");
    return hip ? "hipcc " + std::string(hip->substr(0, hip->find('-'))) + ", " + compiler : compiler;
  }

  Unwrapped unwrap(const Call& call, const Machine&) const override {
    Unwrapped result{.call = call};
    result.call.arguments.emplace(result.call.arguments.begin(), hipcc_mark);
    return result;
  }

  bool takes_over(const Toolchain& owner, const Strings& arguments, const CommandContext& context) const override {
    return &owner == &clang::toolchain() && parse_hip(arguments, context).product != Product::nothing;
  }

  CompileCommand parse(const Strings& arguments, const CommandContext& context) const override {
    return parse_hip(arguments, context);
  }

  std::string toolkit_of(const std::string& compiler) const override { return clang::toolchain().toolkit_of(compiler); }

  /// A flag for remarks would change the object's bytes.
  Strings report_flags(const CompileCommand&, const std::string&, const Machine&) const override { return {}; }

  Report read_report(std::string_view, const std::string& output, const CompileCommand& command) const override {
    Report report;
    try {
      std::optional<Kernels> kernels = kernels_in_file(output);
      if (!kernels) throw std::runtime_error("it is no object, program or bundle");
      drop_finished(*kernels, command);
      report.compiled = std::move(*kernels);
      report.modules = {0};
    } catch (const std::runtime_error& error) {
      report.problem = std::string("its resource usage cannot be read from the compiler's output: ") + error.what();
    }
    return report;
  }

  Strings arguments_for(const Step& step) const override {
    Strings words = words_of_flags(step.flags, clang::clang_options());
    words.emplace_back("-Qunused-arguments");
    const bool is_openmp = std::ranges::count(step.flags, openmp_target_flag) > 0;
    switch (step.goal) {
      case Goal::header_list:
        if (is_openmp) {
          append(words, {"--offload-device-only", "-M"});
          break;
        }
        // With -M, hipcc lists what the host reads, and a newer clang lists nothing for a device.
        append(words, {"-E", "--cuda-device-only", "--no-gpu-bundle-output"});
        for (const char* word : {"-Eonly", "-sys-header-deps", "-MT", "unit", "-dependency-file", "-"})
          append(words, {"-Xclang", word});
        break;
      case Goal::device_code:
        append(words, {"-c", "--cuda-device-only"});
        break;
      case Goal::assembly:
        append(words, {"-S", "--cuda-device-only", "-gline-tables-only"});
        break;
      case Goal::object:
        append(words, {"-c", "-fPIC"});  // for the link below; device code is so anyway
        break;
      case Goal::device_link:
        append(words, {is_openmp ? "--offload-link" : "--hip-link", "-shared", "-fPIC"});
        break;
    }
    if (!step.output.empty()) append(words, {"-o", step.output});
    append(words, step.objects);
    if (!step.sources.empty() && !is_openmp) append(words, {"-x", "hip"});
    append(words, step.sources);
    return words;
  }

  Strings for_architecture(const Strings& flags, const std::string& arch) const override {
    Strings narrowed = flags;
    std::erase_if(narrowed, [this](const std::string& flag) { return is_architecture_flag(flag); });
    narrowed.push_back(std::string(clang::architecture_option) + arch);
    return narrowed;
  }

  /// No lines are read from its code.
  std::string line_info_flag() const override { return "-Qunused-arguments"; }
  Strings cap_flags(std::int64_t, bool) const override { return {}; }

  Sample sample_for(std::string_view) const override {
    Sample sample = cuda_sample();
    sample.files.back() = {"smooth.hip", "#include <hip/hip_runtime.h>\n" + sample.files.back().second};
    sample.sources = {"smooth.hip"};
    sample.flags = {"-O2", "--offload-arch=gfx90a", "-Qunused-arguments"};
    sample.link_flags = {"-fgpu-rdc", "--hip-link", "-fPIC", "-shared"};
    return sample;
  }

  bool is_architecture_flag(std::string_view flag) const override {
    return flag.starts_with(clang::architecture_option);
  }

  bool is_for_other_architecture(const std::string& flag, const std::string& arch) const override {
    return contains(flag, std::string(clang::architecture_option) + "gfx") && !flag.ends_with("=" + arch);
  }

  bool is_debug_flag(std::string_view) const override { return false; }
};

}  // namespace

const Toolchain& toolchain() {
  static const Hip hip;
  return hip;
}

}  // namespace regblame::toolchains::hip
