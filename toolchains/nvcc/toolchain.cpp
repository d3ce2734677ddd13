#include "toolchains/nvcc/toolchain.hpp"

#include <algorithm>

#include "targets/nvidia/basics.hpp"
#include "toolchains/nvcc/options.hpp"
#include "toolchains/samples.hpp"

namespace regblame::toolchains::nvcc {
namespace {

Strings architectures_in(const std::string& flag) {
  return split(flag, ",=[]\"\\");
}

/// ptxas calls the code of arch=compute_100f,code=sm_103 "sm_103f".
bool makes_code_for(const std::string& flag, const std::string& arch) {
  const Strings words = architectures_in(flag);
  const auto is_family = [](const std::string& word) { return word.starts_with("compute_") && word.ends_with('f'); };
  const bool is_of_family = arch.ends_with('f') && std::ranges::any_of(words, is_family);
  return std::ranges::count(words, arch) > 0 ||
         (is_of_family && std::ranges::count(words, arch.substr(0, arch.size() - 1)) > 0);
}

/// The one -gencode that makes this architecture's code from the same virtual one as before.
std::string gencode_for(const Strings& flags, const std::string& arch) {
  std::string virtual_arch = "compute_" + arch.substr(std::min<std::size_t>(3, arch.size()));
  std::string arch_and_code;
  Strings choices;
  for (const std::string& flag : flags) {
    if (flag.starts_with("-gencode=")) choices.push_back(flag);
    if (flag.starts_with("-arch=") || flag.starts_with("-code=")) arch_and_code += flag + ",";
  }
  choices.push_back(arch_and_code);
  for (const std::string& choice : choices) {
    const Strings words = architectures_in(choice);
    const auto named =
        std::ranges::find_if(words, [](const std::string& word) { return word.starts_with("compute_"); });
    if (named != words.end() && makes_code_for(choice, arch)) virtual_arch = *named;
  }
  return "-gencode=arch=" + virtual_arch + ",code=" + arch;
}

Strings goal_options(const Step& step) {
  switch (step.goal) {
    case Goal::object:

      return {step.sources.size() > 1 ? "-lib" : "-c"};
    case Goal::device_code:
      return {step.is_for_one_architecture ? "-cubin" : "-fatbin"};  // either skips the host compiler
    case Goal::header_list:
      return {"-M"};
    case Goal::assembly:
      return {"-ptx", "-lineinfo"};
    case Goal::device_link:
      break;
  }
  return {"-dlink"};
}

class Nvcc : public Toolchain {
 public:
  Nvcc()
      : Toolchain({.name = "nvcc",
                   .target = &targets::nvidia::target(),
                   .usual_programs = {"nvcc"},
                   .variables = {"NVCC_CCBIN", "NVCC_WRAPPER_DEFAULT_COMPILER", "HIP_PLATFORM", "CUDA_ROOT"},
                   .flag_variables = {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"},
                   .cmake_variable = "CUDACXX",
                   .writes_assembly = true}) {}

  bool owns(std::string_view name) const override {
    return name == "nvcc" || name.starts_with("nvcc-") || name.starts_with("nvcc.");
  }

  std::optional<std::string> version_in(std::string_view output) const override {
    const std::size_t line = output.find("Cuda compilation tools");
    const auto number = line == std::string_view::npos ? std::nullopt : between(output.substr(line), ", V", "\n");
    if (!number) return std::nullopt;
    return "nvcc " + std::string(trim(*number));
  }

  Unwrapped unwrap(const Call& call, const Machine& machine) const override { return unwrap_script(call, machine); }

  CompileCommand parse(const Strings& arguments, const CommandContext& context) const override {
    return parse_nvcc(arguments, context);
  }

  std::string toolkit_of(const std::string& compiler) const override {
    const fs::path prefix = system::real_path(compiler).parent_path().parent_path();
    return system::is_present(prefix / "nvvm") ? prefix.string() : "";
  }

  Strings report_flags(const CompileCommand& command, const std::string&, const Machine&) const override {
    // One word: ccache drops a lone "-v" and then stops caching.
    Strings flags{"-Xptxas=-v"};
    if (!links_device_code(command) || command.shown.of_link) return flags;
    // On a relocatable compile --resource-usage would cause a warning. It reaches nvlink only with -dlink or -rdc=true.
    flags.emplace_back(command.product == Product::device_link || command.relocatable ? "--resource-usage"
                                                                                      : "-Xnvlink=-v");
    return flags;
  }

  /// With several sources only the last one's list survives.
  bool can_list_inputs(const CompileCommand& command) const override {
    return command.sources.size() == 1 && command.host_sources == 0;
  }

  Strings arguments_for(const Step& step) const override {
    Strings words = step.flags;
    append(words, goal_options(step));
    if (step.with_report) words.emplace_back("-Xptxas=-v");
    if (step.with_report && step.goal == Goal::device_link) words.emplace_back("--resource-usage");
    if (step.with_lines) append(words, {"-lineinfo", "--keep", "--keep-dir", step.work_directory});
    if (!step.depfile.empty()) append(words, {"-MD", "-MF", step.depfile});
    if (!step.output.empty()) append(words, {"-o", step.output});
    const auto needs_language = [](const std::string& source) {
      return !source.ends_with(".cu") && !source.ends_with(".ptx");
    };
    if (std::ranges::any_of(step.sources, needs_language)) words.emplace_back("-x=cu");
    append(words, step.sources);
    append(words, step.objects);
    return words;
  }

  Strings for_architecture(const Strings& flags, const std::string& arch) const override {
    if (std::ranges::any_of(flags, [](const std::string& flag) { return contains(flag, "lto"); })) return flags;
    Strings narrowed;
    std::ranges::remove_copy_if(flags, std::back_inserter(narrowed), chooses_architectures);
    narrowed.push_back(gencode_for(flags, arch));
    return narrowed;
  }

  std::string kept_assembly(const fs::path& work_directory) const override {
    for (const system::DirectoryEntry& entry : system::entries_of(work_directory)) {
      if (entry.name.ends_with(".ptx")) return system::read_file(work_directory / entry.name);
    }
    return {};
  }

  std::string line_info_flag() const override { return "-lineinfo"; }

  /// nvcc's own -maxrregcount also changes the PTX, and loses to launch bounds.
  Strings cap_flags(std::int64_t cap, bool has_bounds) const override {
    const std::string flag = "-maxrregcount=" + std::to_string(cap);
    if (has_bounds) return {"-Xptxas=" + flag + ",--override-directive-values"};
    return {flag, "-Xptxas=" + flag};
  }

  std::optional<std::string> remark_on_bounds(const std::string& typed) const override {
    if (!contains(typed, "maxrregcount") || contains(typed, "override-directive-values")) return std::nullopt;
    return typed + " loses to __launch_bounds__, unless -Xptxas=--override-directive-values goes with it";
  }

  std::optional<Assembly> assembly(const Workbench& bench) const override { return ptx_assembly(bench); }

  Sample sample_for(std::string_view) const override {
    Sample sample = cuda_sample();
    sample.flags = {"-arch=sm_80"};
    sample.link_flags = {"-rdc=true", "-shared", "-Xcompiler", "-fPIC"};
    return sample;
  }

  std::optional<std::string_view> canonical_option(std::string_view name) const override {
    for (const OptionRow& option : nvcc_options()) {
      if (name == option.name || (name == option.long_name && !name.empty())) return option.name;
    }
    return std::nullopt;
  }

  bool is_architecture_flag(std::string_view flag) const override { return chooses_architectures(flag); }

  bool is_for_other_architecture(const std::string& flag, const std::string& arch) const override {
    return contains(flag, "-gencode=") && !makes_code_for(flag, arch);
  }

  bool is_debug_flag(std::string_view flag) const override { return flag == "-G"; }
};

}  // namespace

const Toolchain& toolchain() {
  static const Nvcc nvcc;
  return nvcc;
}

}  // namespace regblame::toolchains::nvcc
