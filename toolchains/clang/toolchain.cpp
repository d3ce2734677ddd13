#include "toolchains/clang/toolchain.hpp"

#include <algorithm>

#include "targets/nvidia/basics.hpp"
#include "toolchains/samples.hpp"

namespace regblame::toolchains::clang {
namespace {

/// Not "-v": ccache drops a lone one, and then stops caching.
Strings compile_report_flags() {
  return {"-Xcuda-ptxas", "--verbose"};
}

/// "--verbose" would not reach the ptxas that a link with LTO runs.
Strings link_report_flags() {
  return {"-Xoffload-linker", "-v"};
}

/// What those flags cause besides the report: the linker shows its commands, and an inner clang has no use for ours.
bool is_side_effect(std::string_view line, const CompileCommand& command) {
  const bool shows_command = line.starts_with(" \"") && (contains(line, "/nvlink\" ") || contains(line, "/ptxas\" "));
  return (shows_command && !command.shown.of_link) ||
         contains(line, "argument unused during compilation: '-Xcuda-ptxas --verbose'");
}

class Clang : public Toolchain {
 public:
  Clang()
      : Toolchain({.name = "clang",
                   .target = &targets::nvidia::target(),
                   .usual_programs = {"clang++"},
                   .writes_assembly = true}) {}

  /// With a version after it, as Debian has them, or a triple in front, as conda does.
  bool owns(std::string_view name) const override {
    const std::size_t version = name.rfind('-');
    if (version != std::string_view::npos && to_integer(name.substr(version + 1))) name = name.substr(0, version);
    return name == "clang" || name == "clang++" || name.ends_with("-gnu-clang") || name.ends_with("-gnu-clang++");
  }

  std::optional<std::string> version_in(std::string_view output) const override {
    const auto rest = between(output, "clang version ", "\n");
    if (!rest || contains(output, "HIP version:")) return std::nullopt;
    return "clang " + std::string(rest->substr(0, rest->find(' ')));
  }

  CompileCommand parse(const Strings& arguments, const CommandContext& context) const override {
    return parse_clang(arguments, context);
  }

  /// That of its own headers. The CUDA Toolkit is one that it only uses, so those headers are inputs.
  std::string toolkit_of(const std::string& compiler) const override {
    const fs::path own = system::real_path(compiler).parent_path().parent_path() / "lib/clang";
    return system::is_present(own) ? own.string() : "";
  }

  /// Each only where its tool runs: an unused argument is an error under -Werror.
  Strings report_flags(const CompileCommand& command, const std::string&, const Machine&) const override {
    if (command.link_time_optimised && !links_device_code(command))
      return {"-Qunused-arguments"};  // it has no metrics yet
    Strings flags;
    if (!command.sources.empty() && !command.link_time_optimised) flags = compile_report_flags();
    if (links_device_code(command)) append(flags, link_report_flags());
    return flags;
  }

  std::string without_report(std::string_view output, const CompileCommand& command) const override {
    std::string kept;
    for (const std::string_view line : lines_of(output)) {
      if (!is_side_effect(line, command)) kept += line;
    }
    return target().without_report(kept, command.shown);
  }

  Strings arguments_for(const Step& step) const override {
    Strings flags = step.flags;
    if (step.sources.empty()) std::erase_if(flags, [](const std::string& flag) { return flag.starts_with("-x"); });
    Strings words = words_of_flags(flags, clang_options());
    append(words, {"-Qunused-arguments", "-Wno-unknown-cuda-version"});
    if (step.goal == Goal::header_list) {
      append(words, {"--offload-device-only", "-M"});  // -MD may leave out what only device code includes
    } else if (step.goal == Goal::assembly) {
      append(words, {"--offload-device-only", "-S", line_info_flag()});
    } else if (step.goal == Goal::device_link) {
      append(words, {"--offload-link", "-r", "-nostdlib"});  // which needs none of the host's libraries
    } else {
      words.emplace_back("-c");
    }
    if (step.goal == Goal::device_code && makes_lone_cubin(step)) words.emplace_back("--offload-device-only");
    if (step.with_report) append(words, step.goal == Goal::device_link ? link_report_flags() : compile_report_flags());
    if (!step.output.empty()) append(words, {"-o", step.output});
    append(words, step.sources);
    if (!step.sources.empty() && !step.objects.empty()) words.emplace_back("-xnone");
    append(words, step.objects);
    return words;
  }

  Strings for_architecture(const Strings& flags, const std::string& arch) const override {
    Strings narrowed = flags;
    const auto chooses = [this](const std::string& flag) { return is_architecture_flag(flag); };
    if (std::erase_if(narrowed, chooses) > 0) narrowed.push_back(std::string(architecture_option) + arch);
    return narrowed;
  }

  /// -g would have ptxas optimise less.
  std::string line_info_flag() const override { return "-gline-directives-only"; }

  Strings cap_flags(std::int64_t cap, bool) const override {
    return {"-Xcuda-ptxas -maxrregcount=" + std::to_string(cap)};
  }

  std::optional<std::string> remark_on_bounds(const std::string& typed) const override {
    if (!contains(typed, "maxrregcount") || contains(typed, "override-directive-values")) return std::nullopt;
    return typed + " loses to __launch_bounds__, unless -Xcuda-ptxas --override-directive-values goes with it";
  }

  Sample sample_for(std::string_view) const override {
    Sample sample = cuda_sample();
    sample.flags = {"-O2", "--offload-arch=sm_80", "-Wno-unknown-cuda-version", "-Qunused-arguments"};
    sample.link_flags = {"-fgpu-rdc", "--offload-new-driver", "--offload-link", "-r"};
    return sample;
  }

  std::optional<std::string_view> canonical_option(std::string_view name) const override {
    if (name == "--cuda-gpu-arch") return "--offload-arch";
    return std::nullopt;
  }

  bool is_architecture_flag(std::string_view flag) const override { return flag.starts_with(architecture_option); }

  bool is_for_other_architecture(const std::string& flag, const std::string& arch) const override {
    return contains(flag, std::string(architecture_option) + "sm_") && !flag.ends_with("=" + arch);
  }

  bool is_debug_flag(std::string_view flag) const override { return flag == "--cuda-noopt-device-debug"; }

 private:
  static bool makes_lone_cubin(const Step& step) {
    Strings arguments = words_of_flags(step.flags, clang_options());
    append(arguments, step.sources);
    const CompileCommand command = parse_clang(arguments, plain_context());
    return !command.relocatable && command.architectures.size() == 1;
  }
};

}  // namespace

const Toolchain& toolchain() {
  static const Clang clang;
  return clang;
}

}  // namespace regblame::toolchains::clang
