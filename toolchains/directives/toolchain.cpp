#include "toolchains/directives/toolchain.hpp"

#include <algorithm>

#include "model/suffixes.hpp"
#include "model/text.hpp"
#include "system/files.hpp"
#include "targets/amd/basics.hpp"
#include "targets/amd/code_object.hpp"
#include "toolchains/nvhpc/inputs.hpp"
#include "toolchains/option_table.hpp"
#include "toolchains/samples.hpp"

namespace regblame::toolchains::directives {
namespace {

constexpr OptionRow directives_options[] = {
    {"-J", Attach::joined_or_separate, Use::ignored}, {"-h", Attach::joined_or_separate, Use::special},
    {"-module-dir", Attach::separate, Use::ignored},  {"-o", Attach::joined_or_separate, Use::output},
    {"-x", Attach::joined_or_separate, Use::flag},
};

bool has_cray_gpu(const CommandContext& context) {
  const std::string gpu = context.variable("CRAY_ACCEL_TARGET");
  return !gpu.empty() && gpu != "host";
}

bool offloads(const Strings& flags, const CommandContext& context) {
  bool has_directives = false;
  bool has_gpu = has_cray_gpu(context);
  for (const std::string& flag : flags) {
    const Strings words = flag.starts_with("-h") ? split(flag.substr(2), ",") : Strings{flag.substr(0, flag.find('='))};
    for (const char* word : {"-fopenmp", "-fopenacc", "omp", "acc"})
      has_directives = has_directives || std::ranges::count(words, word) > 0;
    has_gpu = has_gpu || flag.starts_with("--offload-arch=") || flag.starts_with("-fopenmp-targets=");
  }
  return has_directives && has_gpu;
}

CompileCommand parse_directives(const Strings& arguments, const CommandContext& context) {
  CompileCommand command;
  const OptionReader reader{
      .table = directives_options,
      .take_special = [&](const OptionRow&, const std::string& value) { command.flags.push_back("-h" + value); },
      .take_source =
          [&](const std::string& path) {
            if (code_suffix_of(path).is_fortran || is_host_source(path)) command.sources.push_back(path);
          }};
  read_options(command, arguments, reader, context);
  if (command.sources.empty() || !offloads(command.flags, context)) command.product = Product::nothing;
  return command;
}

class Directives : public Toolchain {
 public:
  Directives()
      : Toolchain({.name = "directives",
                   .target = &targets::amd::target(),
                   .usual_programs = {"amdflang"},
                   .variables = {"CRAY_ACCEL_TARGET"},
                   .has_metrics_in_output = true}) {}

  bool owns(std::string_view name) const override {
    return name == "amdflang" || name == "amdflang-new" || name == "crayftn";
  }

  std::optional<std::string> version_in(std::string_view output) const override {
    for (const auto& [lead, name] : {std::pair("flang version ", "flang "),
                                     {"flang-new version ", "flang "},
                                     {"Cray Fortran : Version ", "crayftn "},
                                     {"Cray clang version ", "craycc "}}) {
      const auto rest = between(output, lead, "\n");
      if (!rest) continue;
      const std::size_t release = rest->find(" roc-");
      return name + std::string(rest->substr(0, rest->find(' '))) +
             (release == std::string_view::npos ? "" : " " + split(rest->substr(release), " )").front());
    }
    return std::nullopt;
  }

  /// Cray's cc and CC are clang, with the GPU in a variable.
  bool takes_over(const Toolchain& owner, const Strings& arguments, const CommandContext& context) const override {
    return has_cray_gpu(context) && context.variable("PE_ENV") == "CRAY" &&
           owner.parse(arguments, context).product == Product::nothing &&
           parse(arguments, context).product != Product::nothing;
  }

  CompileCommand parse(const Strings& arguments, const CommandContext& context) const override {
    return parse_directives(arguments, context);
  }
  std::string toolkit_of(const std::string&) const override { return {}; }
  Strings report_flags(const CompileCommand&, const std::string&, const Machine&) const override { return {}; }

  Report read_report(std::string_view, const std::string& output, const CompileCommand&) const override {
    Report report;
    report.modules = {0};
    try {
      report.compiled =
          targets::amd::kernels_in_binary(system::read_regular_file(output).value_or("")).value_or(Kernels{});
    } catch (const std::runtime_error& error) {
      report.problem = std::string("its object cannot be read: ") + error.what();
    }
    if (report.compiled.empty() && report.problem.empty())
      report.problem =
          "its object holds no machine code for a GPU; 'regblame inspect PROGRAM' reads that of the linked program";
    return report;
  }

  std::optional<SourceInputs> read_inputs(const CompileCommand& command, const std::string& source,
                                          const Search& search) const override {
    return nvhpc::follow_references(command, source, search);
  }

  Strings arguments_for(const Step& step) const override {
    Strings words = words_of_flags(step.flags, directives_options);
    if (!step.usual_directory.empty()) words.push_back("-I" + step.usual_directory);
    const bool is_fortran = !step.sources.empty() && code_suffix_of(step.sources.front()).is_fortran;
    if (!step.work_directory.empty() && is_fortran)
      words.insert(words.begin(), {"-J", step.work_directory, "-I" + step.work_directory});
    words.emplace_back("-c");
    if (!step.output.empty()) append(words, {"-o", step.output});
    append(words, step.sources);
    return words;
  }

  Strings for_architecture(const Strings& flags, const std::string&) const override { return flags; }
  std::string line_info_flag() const override { return "-w"; }
  Strings cap_flags(std::int64_t, bool) const override { return {}; }

  Sample sample_for(std::string_view) const override {
    Sample sample = loop_sample("omp target teams distribute parallel for");
    sample.flags = {"-fopenmp", "--offload-arch=gfx90a"};
    return sample;
  }

  bool is_debug_flag(std::string_view) const override { return false; }
};

}  // namespace

const Toolchain& toolchain() {
  static const Directives directives;
  return directives;
}

}  // namespace regblame::toolchains::directives
