// Reads a command line of nvfortran, nvc++ or nvc to learn from it. The command itself is passed on as it came.

#include <algorithm>

#include "model/file_kinds.hpp"
#include "toolchains/nvhpc/toolchain.hpp"

namespace regblame::toolchains::nvhpc {
namespace {

// An option that is not here, such as -fast, -r8 or -Mfreeform, takes no separate value and is kept as a flag.
constexpr OptionRow nvhpc_table[] = {
    {"-#", Attach::none, Use::no_product},

    {"--diag_error", Attach::separate, Use::ignored},
    {"--diag_remark", Attach::separate, Use::ignored},
    {"--diag_suppress", Attach::separate, Use::ignored},
    {"--diag_warning", Attach::separate, Use::ignored},
    {"--display_error_number", Attach::none, Use::ignored},
    {"--flagcheck", Attach::none, Use::no_product},
    {"--preinclude", Attach::separate, Use::path_flag},
    {"-Bdynamic", Attach::none, Use::ignored},
    {"-Bstatic", Attach::joined, Use::ignored},
    {"-F", Attach::none, Use::no_product},
    {"-MD", Attach::joined, Use::writes_depfile},
    {"-Manno", Attach::none, Use::ignored},
    {"-Mcpp", Attach::joined, Use::no_product},
    {"-Mcuda=", Attach::joined, Use::special},
    {"-Mcudalib", Attach::joined, Use::ignored},
    {"-Minfo", Attach::joined, Use::ignored},
    {"-Minform", Attach::joined, Use::ignored},
    {"-Mkeepasm", Attach::none, Use::ignored},
    {"-Mlist", Attach::none, Use::ignored},
    {"-Mneginfo", Attach::joined, Use::ignored},
    {"-Mnomain", Attach::none, Use::ignored},
    {"-Msyntax-only", Attach::none, Use::no_product},
    {"-P", Attach::none, Use::no_product},
    {"-R", Attach::joined_or_separate, Use::ignored},
    {"-V", Attach::none, Use::no_product},
    {"-Wnvlink,", Attach::joined, Use::special},
    {"-c++libs", Attach::none, Use::ignored},
    {"-cudalib", Attach::joined, Use::ignored},
    {"-dryrun", Attach::none, Use::no_product},
    {"-drystdinc", Attach::none, Use::no_product},
    {"-fmax-errors", Attach::joined, Use::ignored},
    {"-fortranlibs", Attach::none, Use::ignored},
    {"-fsyntax-only", Attach::none, Use::no_product},
    {"-gpu=", Attach::joined, Use::special},
    {"-isystem", Attach::joined_or_separate, Use::special},
    {"-module", Attach::separate, Use::special},
    {"-o", Attach::joined_or_separate, Use::output},
    {"-rc", Attach::separate, Use::path_flag},
    {"-rpath", Attach::separate, Use::ignored},
    {"-s", Attach::none, Use::ignored},
    {"-show", Attach::none, Use::no_product},
    {"-silent", Attach::none, Use::ignored},
    {"-soname", Attach::separate, Use::ignored},
    {"-static-nvidia", Attach::none, Use::ignored},
    {"-ta=", Attach::joined, Use::special},
    {"-time", Attach::none, Use::ignored},
    {"-tp", Attach::separate, Use::flag},
    {"-u", Attach::separate, Use::ignored},
    {"-x", Attach::separate, Use::flag},
};

std::string_view name_in(std::string_view flag) {
  return flag.substr(0, flag.find('='));
}

bool has_value(std::string_view flag, std::string_view wanted) {
  return std::ranges::count(split(flag.substr(name_in(flag).size()), "=,:"), wanted) > 0;
}

/// -target says where every model that names no target of its own runs.
bool builds_for_gpu(const Strings& flags) {
  std::optional<bool> targets_gpu;
  for (const std::string& flag : flags) {
    if (name_in(flag) == "-target") targets_gpu = has_value(flag, "gpu");
  }
  return std::ranges::any_of(flags, [&](const std::string& flag) {
    const bool is_model = name_in(flag) == "-acc" || name_in(flag) == "-mp" || name_in(flag) == "-stdpar";
    const bool has_own_target = has_value(flag, "gpu") || has_value(flag, "multicore") || has_value(flag, "host");
    return is_model && !has_own_target && targets_gpu ? *targets_gpu : asks_for_gpu(flag);
  });
}

void take_gpu_options(CompileCommand& command, std::string_view name, const std::string& value) {
  // The older -ta=tesla:cc80 joins its first option with a colon.
  for (const std::string& option : split(value, ",:")) {
    if (option == "rdc" || option == "nordc") command.relocatable = option == "rdc";
    if (option == "lto" || option == "nolto") command.link_time_optimised = option == "lto";
    if (option == "debug") command.debug = true;
    if (option == "ptxinfo") command.shown.of_compile = true;
    if (option.starts_with("sm_")) command.architectures.push_back(option);
    if (option.size() > 2 && option.starts_with("cc") && is_digit(option[2]))
      command.architectures.push_back("sm_" + option.substr(2));
  }
  Strings kept = split(value, ",");
  std::erase_if(kept, [](const std::string& option) { return option == "ptxinfo" || option.starts_with("keep"); });
  if (!kept.empty()) {
    command.flags.push_back(std::string(name) + join(kept, ","));
  } else if (name == "-Mcuda=") {
    command.flags.emplace_back("-Mcuda");
  }
}

}  // namespace

OptionTable nvhpc_options() {
  return nvhpc_table;
}

bool asks_for_gpu(std::string_view flag) {
  const std::string_view name = name_in(flag);
  if (name == "-acc" || name == "-stdpar")
    return has_value(flag, "gpu") || (!has_value(flag, "host") && !has_value(flag, "multicore"));
  if (name == "-ta") return has_value(flag, "tesla") || has_value(flag, "nvidia");
  return name == "-cuda" || name == "-Mcuda" || (name == "-mp" && has_value(flag, "gpu"));
}

CompileCommand parse_nvhpc(const Strings& arguments, const CommandContext& context) {
  CompileCommand command;
  command.relocatable = true;
  const auto take_special = [&](const OptionRow& option, const std::string& value) {
    if (option.name == "-module" || option.name == "-isystem") {
      // Written modules are looked for there too; as -I, a replay does not write over them.
      command.flags.push_back("-I" + command.include_directories.emplace_back(context.resolve(value)));
    } else if (option.name == "-Wnvlink,") {
      command.shown.of_link = command.shown.of_link || contains(value, "-v");
    } else {
      take_gpu_options(command, option.name, value);
    }
  };
  const auto take_source = [&](const std::string& path) {
    if (is_source(path)) command.sources.push_back(path);
  };
  read_options(command, arguments, {.table = nvhpc_table, .take_special = take_special, .take_source = take_source},
               context);
  if (!builds_for_gpu(command.flags) && std::ranges::none_of(command.sources, is_gpu_source))
    command.product = Product::nothing;
  return command;
}

}  // namespace regblame::toolchains::nvhpc
