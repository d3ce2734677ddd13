// Reads a HIP command line to learn from it. The command itself is passed on as it came.

#include <algorithm>

#include "model/suffixes.hpp"
#include "toolchains/clang/toolchain.hpp"
#include "toolchains/hip/toolchain.hpp"

namespace regblame::toolchains::hip {
namespace {

class HipParser {
 public:
  explicit HipParser(const CommandContext& context) : context_(context) {}

  CompileCommand parse(Strings arguments) {
    is_hipcc_ = std::erase(arguments, hipcc_mark) > 0;
    if (is_hipcc_) add_variables(arguments);
    for (std::string& word : arguments) {
      if (word.starts_with("-Xopenmp-target=amdgcn")) word = "-Xopenmp-target";
    }
    const OptionReader reader{
        .table = clang::clang_options(),
        .take_special = [this](const OptionRow& option, const std::string& value) { take_special(option.name, value); },
        .take_source = [this](const std::string& path) { take_source(path); }};
    read_options(command_, arguments, reader, context_);
    finish();
    return std::move(command_);
  }

 private:
  void add_variables(Strings& arguments) const {
    const bool only_links =
        std::ranges::none_of(arguments, [this](const std::string& word) { return has_hip_suffix(word); }) &&
        std::ranges::count(arguments, "-c") == 0;
    if (!only_links) append(arguments, split_words(context_.variable("HIPCC_COMPILE_FLAGS_APPEND")));
    if (std::ranges::count(arguments, "-c") == 0)
      append(arguments, split_words(context_.variable("HIPCC_LINK_FLAGS_APPEND")));
  }

  /// The compiler names its code with the features in order.
  void take_architectures(const std::string& list) {
    for (const std::string& typed : split(list, ",")) {
      Strings parts = split(typed, ":");
      if (!parts.empty()) std::sort(parts.begin() + 1, parts.end());
      const std::string arch = join(parts, ":");
      command_.flags.push_back(std::string(clang::architecture_option) + arch);
      if (arch.starts_with("gfx")) command_.architectures.push_back(arch);
    }
  }

  void take_special(std::string_view name, const std::string& value) {
    if (name == "-x" || name == "--language") {
      language_ = value;
    } else if (name.ends_with("-arch=") || name == "--amdgpu-target=") {
      take_architectures(value);
    } else if (name == "-Xopenmp-target" && value.starts_with("-march=")) {
      take_architectures(value.substr(value.find('=') + 1));
    } else if (name.ends_with("-device-only")) {
      is_device_only_ = true;
    } else if (name == "--config") {
      command_.flags.push_back("--config=" + (contains(value, "/") ? context_.resolve(value) : value));
    } else {
      command_.flags.push_back(std::string(name) + " " + value);
    }
  }

  bool has_hip_suffix(const std::string& path) const {
    const Strings of_hipcc{".cpp", ".cxx", ".cc", ".C", ".cu", ".cuh"};
    if (path.ends_with(".hip")) return true;
    return is_hipcc_ && std::ranges::count(of_hipcc, extension(path)) > 0 &&
           context_.variable("HIP_COMPILE_CXX_AS_HIP") != "0";
  }

  void take_source(const std::string& path) {
    const bool goes_by_suffix = language_.empty() || language_ == "none";
    if (goes_by_suffix ? has_hip_suffix(path) : language_ == "hip") {
      command_.sources.push_back(path);
    } else {
      ++command_.host_sources;
      if (is_host_source(path)) host_sources_.push_back(path);
    }
  }

  /// Takes a flag out, and says whether it was there.
  bool take_flag(const char* flag) { return std::erase(command_.flags, flag) > 0; }

  bool offloads_openmp() const {
    const auto has = [this](std::string_view lead) {
      return std::ranges::any_of(command_.flags, [&](const std::string& flag) {
        return flag == lead || flag.starts_with(std::string(lead) + "=");
      });
    };
    const bool is_hip = is_hipcc_ || !command_.sources.empty() || has("--hip-link");
    return !is_hip && has("-fopenmp") && !has("-fno-openmp") &&
           (!command_.architectures.empty() || has(openmp_target_flag));
  }

  /// Its objects hold bitcode, and its code is made at the link.
  void finish_openmp() {
    take_flag(openmp_target_flag);
    take_flag("--offload-link");
    command_.flags.emplace_back(openmp_target_flag);
    command_.sources = host_sources_;
    command_.host_sources = 0;
    command_.relocatable = true;
    command_.link_time_optimised = true;
    if (is_device_only_ || (command_.sources.empty() && command_.product != Product::program))
      command_.product = Product::nothing;
    if (command_.product == Product::object)
      command_.budget_note =
          "its GPU code is made at the link, and is held to the budget there if regblame-launch is in front of that";
  }

  void finish() {
    if (offloads_openmp()) return finish_openmp();
    if (is_hipcc_ && command_.architectures.empty()) take_architectures(context_.variable("HCC_AMDGPU_TARGET"));
    const bool links_hip = take_flag("--hip-link") || is_hipcc_ || !command_.sources.empty();
    is_device_only_ = take_flag("--genco") || is_device_only_;
    for (const std::string& flag : command_.flags) {
      if (flag == "-fgpu-rdc" || flag == "-fno-gpu-rdc") command_.relocatable = links_hip && flag == "-fgpu-rdc";
    }
    command_.link_time_optimised = command_.relocatable;
    if (is_device_only_ && command_.product != Product::nothing && !command_.sources.empty()) {
      command_.product = Product::device_code;
      command_.output_suffix = std::string(extension(command_.sources.front())) + "-hip-amdgcn-amd-amdhsa.hipfb";
    }
    if (command_.sources.empty() && !(command_.relocatable && command_.product == Product::program))
      command_.product = Product::nothing;
  }

  const CommandContext& context_;
  CompileCommand command_;
  Strings host_sources_;
  std::string language_;
  bool is_hipcc_ = false;
  bool is_device_only_ = false;
};

}  // namespace

CompileCommand parse_hip(const Strings& arguments, const CommandContext& context) {
  return HipParser(context).parse(arguments);
}

}  // namespace regblame::toolchains::hip
