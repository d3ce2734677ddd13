#include "toolchains/nvhpc/toolchain.hpp"

#include <algorithm>

#include "targets/nvidia/basics.hpp"
#include "toolchains/nvhpc/inputs.hpp"
#include "toolchains/samples.hpp"

namespace regblame::toolchains::nvhpc {
namespace {

constexpr const char* link_report_flag = "-Wnvlink,-v";

/// The older spelling also turns CUDA Fortran on, so it is only for commands that have it already.
std::string compile_report_flag(const Strings& flags) {
  const auto is_older = [](const std::string& flag) { return flag.starts_with("-Mcuda=") || flag == "-Mcuda"; };
  return std::ranges::any_of(flags, is_older) ? "-Mcuda=ptxinfo" : "-gpu=ptxinfo";
}

Sample fortran_sample() {
  constexpr const char* module = "module taps\n  integer, parameter :: width = 8\nend module\n";
  constexpr const char* source = R"(subroutine smooth(x, y)
  use taps
  real :: x(1024), y(1024)
  !$acc parallel loop
  do i = 1, 1000
    y(i) = x(i) + x(i + width)
  end do
end subroutine
program sample
  real :: x(1024) = 0, y(1024)
  call smooth(x, y)
end program
)";
  return {.files = {{"taps.f90", module}, {"smooth.f90", source}},
          .sources = {"taps.f90", "smooth.f90"},
          .flags = {},
          .link_flags = {},
          .kernel = "smooth"};
}

class Nvhpc : public Toolchain {
 public:
  // It runs ptxas only for a file that has kernels.
  Nvhpc()
      : Toolchain({.name = "nvhpc",
                   .target = &targets::nvidia::target(),
                   .usual_programs = {"nvfortran", "nvc++"},
                   .variables = {"NVHPC_CUDA_HOME"},
                   .reports_without_kernels = false}) {}

  bool owns(std::string_view name) const override {
    constexpr std::string_view names[] = {"nvfortran", "nvc++", "nvc",   "pgfortran", "pgf77",
                                          "pgf90",     "pgf95", "pgc++", "pgcc"};
    return std::ranges::count(names, name) > 0;
  }

  std::optional<std::string> version_in(std::string_view output) const override {
    if (!contains(output, "NVIDIA Compilers and Tools") && !contains(output, "PGI Compilers and Tools"))
      return std::nullopt;
    const Strings words = split(output.substr(0, 400), " \r\n");
    const auto version = std::ranges::find_if(words, [](const std::string& word) { return is_digit(word[0]); });
    if (version == words.end()) return traits().name;
    return words.front() + " " + *version;
  }

  CompileCommand parse(const Strings& arguments, const CommandContext& context) const override {
    return parse_nvhpc(arguments, context);
  }

  std::string toolkit_of(const std::string& compiler) const override {
    const fs::path prefix = system::real_path(compiler).parent_path().parent_path();
    return system::is_present(prefix / "include_acc") ? prefix.string() : "";
  }

  /// An unknown switch is an error, so each is tried once. -gpu may be refused unless a model is given with it.
  Strings report_flags(const CompileCommand& command, const std::string& compiler,
                       const Machine& machine) const override {
    const auto model = std::ranges::find_if(command.flags, asks_for_gpu);
    const auto is_taken = [&](const std::string& flag) {
      return machine.ask_once({compiler, model == command.flags.end() ? "-acc" : *model, flag, "--version"}).status ==
             0;
    };
    Strings flags{compile_report_flag(command.flags)};
    if (links_device_code(command)) flags.emplace_back(link_report_flag);
    std::erase_if(flags, std::not_fn(is_taken));
    return flags;
  }

  std::optional<SourceInputs> read_inputs(const CompileCommand& command, const std::string& source,
                                          const Search& search) const override {
    return follow_references(command, source, search);
  }

  std::optional<std::string> lasting_content(std::string_view path, std::string_view text) const override {
    return path.ends_with(".mod") ? without_date(text) : std::nullopt;
  }

  Strings arguments_for(const Step& step) const override {
    Strings words;
    if (!step.work_directory.empty())
      words = {"-I" + step.work_directory};  // ahead of any directory with today's modules
    append(words, words_of_flags(step.flags, nvhpc_options()));
    if (!step.usual_directory.empty()) words.push_back("-I" + step.usual_directory);
    if (!step.work_directory.empty() && step.goal != Goal::device_link) append(words, {"-module", step.work_directory});

    // Only a shared library links without the rest of the program.
    words.emplace_back(step.goal == Goal::device_link ? "-shared" : "-c");
    if (step.with_report) words.push_back(compile_report_flag(step.flags));
    if (step.with_report && step.goal == Goal::device_link) words.emplace_back(link_report_flag);
    if (!step.output.empty()) append(words, {"-o", step.output});
    append(words, step.sources);
    append(words, step.objects);
    return words;
  }

  Strings for_architecture(const Strings& flags, const std::string&) const override { return flags; }
  bool adds_up(std::string_view flag) const override { return flag.starts_with("-gpu="); }
  std::string line_info_flag() const override { return "-gpu=lineinfo"; }

  Strings cap_flags(std::int64_t cap, bool) const override { return {"-gpu=maxregcount:" + std::to_string(cap)}; }

  Sample sample_for(std::string_view version) const override {
    const bool is_fortran = version.starts_with("nvfortran") || version.starts_with("pgf");
    Sample sample = is_fortran ? fortran_sample() : loop_sample("acc parallel loop");
    sample.flags = {"-acc", "-gpu=cc80,nordc"};
    sample.link_flags = {"-gpu=rdc"};
    return sample;
  }

  bool is_debug_flag(std::string_view flag) const override {
    return flag.starts_with("-gpu=") && std::ranges::count(split(flag, "=,"), "debug") > 0;
  }
};

}  // namespace

const Toolchain& toolchain() {
  static const Nvhpc nvhpc;
  return nvhpc;
}

}  // namespace regblame::toolchains::nvhpc
