// Reads a clang command line to learn from it. The command itself is passed on as it came.

#include <algorithm>

#include "model/file_kinds.hpp"
#include "toolchains/clang/toolchain.hpp"

namespace regblame::toolchains::clang {
namespace {

constexpr OptionRow clang_table[] = {
    {"-###", Attach::none, Use::no_product},
    {"--amdgpu-target=", Attach::joined, Use::special},
    {"--analyze", Attach::none, Use::no_product},
    {"--config", Attach::separate, Use::special},
    {"--cuda-device-only", Attach::none, Use::special},
    {"--cuda-gpu-arch=", Attach::joined, Use::special},
    {"--cuda-host-only", Attach::none, Use::no_product},
    {"--cuda-path=", Attach::joined, Use::path_flag},
    {"--hip-device-lib-path=", Attach::joined, Use::path_flag},
    {"--hip-path=", Attach::joined, Use::path_flag},
    {"--language", Attach::separate, Use::special},
    {"--offload-arch=", Attach::joined, Use::special},
    {"--offload-device-only", Attach::none, Use::special},
    {"--offload-host-only", Attach::none, Use::no_product},
    {"--output", Attach::separate, Use::output},
    {"--param", Attach::separate, Use::flag},
    {"--precompile", Attach::none, Use::no_product},
    {"--rocm-device-lib-path=", Attach::joined, Use::path_flag},
    {"--rocm-path=", Attach::joined, Use::path_flag},
    {"--serialize-diagnostics", Attach::separate, Use::ignored},
    {"--sysroot", Attach::separate, Use::path_flag},
    {"-MJ", Attach::joined_or_separate, Use::ignored},
    {"-Qunused-arguments", Attach::none, Use::ignored},
    {"-R", Attach::joined, Use::ignored},
    {"-Xarch_device", Attach::separate, Use::flag},
    {"-Xarch_host", Attach::separate, Use::flag},
    {"-Xassembler", Attach::separate, Use::ignored},
    {"-Xclang", Attach::separate, Use::flag},
    {"-Xcuda-fatbinary", Attach::separate, Use::ignored},
    {"-Xcuda-ptxas", Attach::separate, Use::special},
    {"-Xoffload-linker", Attach::separate, Use::special},
    {"-Xopenmp-target", Attach::separate, Use::special},
    {"-Xpreprocessor", Attach::separate, Use::flag},
    {"-dumpmachine", Attach::none, Use::no_product},
    {"-emit-llvm", Attach::none, Use::no_product},
    {"-fcolor-diagnostics", Attach::none, Use::ignored},
    {"-ferror-limit", Attach::joined, Use::ignored},
    {"-fsyntax-only", Attach::none, Use::no_product},
    {"-ftime-trace", Attach::joined, Use::ignored},
    {"-imacros", Attach::separate, Use::path_flag},
    {"-include-pch", Attach::separate, Use::path_flag},
    {"-isysroot", Attach::separate, Use::path_flag},
    {"-mllvm", Attach::separate, Use::flag},
    {"-o", Attach::joined_or_separate, Use::output},
    {"-print-", Attach::joined, Use::no_product},
    {"-r", Attach::none, Use::ignored},
    {"-rdynamic", Attach::none, Use::ignored},
    {"-rpath", Attach::separate, Use::ignored},
    {"-save-temps", Attach::joined, Use::ignored},
    {"-target", Attach::separate, Use::flag},
    {"-u", Attach::separate, Use::ignored},
    {"-x", Attach::joined_or_separate, Use::special},
    {"-z", Attach::separate, Use::ignored},
};

class ClangParser {
 public:
  explicit ClangParser(const CommandContext& context) : context_(context) {}

  CompileCommand parse(const Strings& arguments) {
    const OptionReader reader{
        .table = clang_table,
        .take_special = [this](const OptionRow& option, const std::string& value) { take_special(option.name, value); },
        .take_source = [this](const std::string& path) { take_source(path); }};
    read_options(command_, with_own_targets_only(arguments), reader, context_);
    finish();
    return std::move(command_);
  }

 private:
  /// "-Xopenmp-target=TRIPLE VALUE" has both kinds of value. With one target the triple says nothing.
  static Strings with_own_targets_only(Strings arguments) {
    for (std::string& word : arguments) {
      if (word.starts_with("-Xopenmp-target=nvptx")) word = "-Xopenmp-target";
    }
    return arguments;
  }

  void take_architectures(const std::string& list) {
    for (const std::string& arch : split(list, ",")) {
      command_.flags.push_back(std::string(architecture_option) + arch);
      if (arch.starts_with("sm_")) command_.architectures.push_back(arch);
      names_nvidia_ = names_nvidia_ || arch.starts_with("sm_") || arch == "native";
    }
  }

  void take_special(std::string_view name, const std::string& value) {
    const bool is_verbose = value == "-v" || value == "--verbose";
    if (name == "-x" || name == "--language") {
      language_ = value;
    } else if (name.ends_with("-arch=")) {
      take_architectures(value);
    } else if (name.ends_with("-device-only")) {
      is_device_only_ = true;
    } else if (name == "--config") {
      command_.flags.push_back("--config=" + (contains(value, "/") ? context_.resolve(value) : value));
    } else if (name == "-Xcuda-ptxas" && is_verbose) {
      command_.shown.of_compile = true;
    } else if (name == "-Xoffload-linker" && is_verbose) {
      command_.shown.of_link = true;
    } else {
      command_.flags.push_back(std::string(name) + " " + value);
      if (value.starts_with("-march=sm_")) command_.architectures.push_back(value.substr(value.find('=') + 1));
    }
  }

  /// -x holds for the files that follow it.
  void take_source(const std::string& path) {
    const bool goes_by_suffix = language_.empty() || language_ == "none";
    if (language_ == "cuda" || (goes_by_suffix && path.ends_with(".cu"))) {
      command_.sources.push_back(path);
      needs_language_ = needs_language_ || !path.ends_with(".cu");
    } else if (language_ == "c" || language_ == "c++" || (goes_by_suffix && is_host_source(path))) {
      host_sources_.push_back(path);
      if (!goes_by_suffix) host_language_ = language_;
    }
  }

  bool has_flag(std::string_view lead) const {
    return std::ranges::any_of(command_.flags, [&](const std::string& flag) { return flag.starts_with(lead); });
  }

  /// The last of a flag and its opposite wins.
  bool is_on(std::initializer_list<std::string_view> on, std::initializer_list<std::string_view> off) const {
    bool result = false;
    for (const std::string& flag : command_.flags) {
      const std::string_view name = std::string_view(flag).substr(0, flag.find('='));
      result = std::ranges::count(on, name) > 0 || (result && std::ranges::count(off, name) == 0);
    }
    return result;
  }

  void finish() {
    const bool offloads_openmp =
        is_on({"-fopenmp"}, {"-fno-openmp"}) && (names_nvidia_ || has_flag("-fopenmp-targets=nvptx"));
    if (offloads_openmp && command_.sources.empty()) {
      command_.sources = host_sources_;
      if (!host_language_.empty()) command_.flags.push_back("-x" + host_language_);
    } else {
      command_.host_sources = host_sources_.size();
      if (needs_language_) command_.flags.emplace_back("-xcuda");
    }
    const bool has_cuda_source = !command_.sources.empty() && command_.sources != host_sources_;
    const bool links_offload = has_flag("--offload-link") || (offloads_openmp && !has_cuda_source);
    command_.link_time_optimised = is_on({"-foffload-lto"}, {"-fno-offload-lto"});
    command_.relocatable =
        links_offload || (has_cuda_source && is_on({"-fgpu-rdc", "-fcuda-rdc"}, {"-fno-gpu-rdc", "-fno-cuda-rdc"}));
    command_.debug = has_flag("--cuda-noopt-device-debug");
    command_.reports_in_order = !has_flag("--offload-jobs") && !has_flag("-parallel-jobs");
    // Only the linker wrapper links device code, and only relocatable code has that run.
    if (!command_.relocatable) command_.objects.clear();
    if (is_device_only_ && command_.product == Product::object) command_.product = Product::device_code;
    const bool is_for_another_vendor = has_flag(architecture_option) && !names_nvidia_;
    if (is_for_another_vendor || (command_.sources.empty() && !command_.relocatable))
      command_.product = Product::nothing;
  }

  const CommandContext& context_;
  CompileCommand command_;
  Strings host_sources_;
  std::string language_;
  std::string host_language_;
  bool needs_language_ = false;
  bool names_nvidia_ = false;
  bool is_device_only_ = false;
};

}  // namespace

OptionTable clang_options() {
  return clang_table;
}

CompileCommand parse_clang(const Strings& arguments, const CommandContext& context) {
  return ClangParser(context).parse(arguments);
}

}  // namespace regblame::toolchains::clang
