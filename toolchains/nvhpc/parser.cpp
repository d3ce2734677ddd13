#include "toolchains/nvhpc/parser.hpp"

#include <algorithm>
#include <set>

namespace regblame::core {
namespace {

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> choices) {
  return std::ranges::count(choices, word) > 0;
}

bool asks_for_gpu(std::string_view flag) {
  const std::string_view name = flag.substr(0, flag.find('='));
  const std::string_view value = flag.substr(std::min(name.size() + 1, flag.size()));
  if (name == "-acc" || name == "-stdpar")
    return contains(value, "gpu") || (!contains(value, "host") && !contains(value, "multicore"));
  if (name == "-ta") return contains(value, "tesla") || contains(value, "nvidia");
  return name == "-cuda" || name == "-Mcuda" || (name == "-mp" && contains(value, "gpu"));
}

void take_gpu_options(CompileCommand& command, const std::string& flag) {
  const std::size_t equals = flag.find('=');
  Strings kept;
  for (const std::string& option : split(flag.substr(equals + 1), ",")) {
    if (option == "rdc" || option == "nordc") command.relocatable = option == "rdc";
    if (option == "debug") command.debug = true;
    if (option.starts_with("cc") && to_integer(option.substr(2)))
      command.architectures.push_back("sm_" + option.substr(2));
    if (option == "ptxinfo") command.shown.ptxas = true;
    if (option != "ptxinfo") kept.push_back(option);
  }
  if (!kept.empty()) command.flags.push_back(flag.substr(0, equals + 1) + join(kept, ","));
  if (kept.empty() && flag.starts_with("-Mcuda")) command.flags.emplace_back("-Mcuda");
}

void take_input(CompileCommand& command, const std::string& path) {
  const std::string suffix = lowercase(extension(path));
  if (suffix == ".o" || suffix == ".a") command.objects.push_back(path);
  if (is_one_of(suffix, {".cuf", ".f", ".for", ".ftn", ".fpp", ".f90", ".f95", ".f03", ".f08", ".c", ".cc", ".cpp",
                         ".cxx", ".cu"}))
    command.sources.push_back(path);
}

/// The name in quotes, or in angle brackets, that starts `text`.
std::string quoted_name(std::string_view text) {
  text = trim(text);
  if (text.empty() || !contains("\"'<", text.substr(0, 1))) return {};
  return std::string(between(text, text.substr(0, 1), text[0] == '<' ? ">" : text.substr(0, 1)).value_or(""));
}

}  // namespace

bool may_be_nvhpc(std::string_view name) {
  return is_one_of(name, {"nvfortran", "nvc++", "nvc", "pgfortran", "pgf90", "pgf95", "pgc++", "pgcc", "mpif90",
                          "mpifort", "mpif77", "mpic++", "mpicxx", "mpicc", "ftn", "f95", "CC"});
}

std::string nvhpc_version(std::string_view output) {
  const Strings words = split(output.substr(0, 400), " \r\n");
  if (!contains(output, "NVIDIA Compilers and Tools") && !contains(output, "PGI Compilers and Tools")) return {};
  const auto version = std::ranges::find_if(words, [](const std::string& word) { return is_digit(word[0]); });
  return version == words.end() ? words.at(0) : words[0] + " " + *version;
}

CompileCommand parse_nvhpc(const Strings& arguments, const CommandContext& context) {
  CompileCommand command;
  command.family = Family::nvhpc;
  command.relocatable = true;
  command.output_folder = context.resolve(".");
  bool compiles = true;
  for (std::size_t at = 0; at < arguments.size(); ++at) {
    const std::string& word = arguments[at];
    const auto value = [&](std::string_view name) {
      return word.size() > name.size() || at + 1 == arguments.size() ? word.substr(name.size()) : arguments[++at];
    };
    if (!word.starts_with('-')) {
      take_input(command, context.resolve(word));
    } else if (is_one_of(word, {"-E", "-F", "-M", "-MM", "-S", "-V", "--version", "-help", "--help", "-dryrun", "-#",
                                "-show", "-Msyntax-only"})) {
      compiles = false;
    } else if (word == "-c") {
      command.product = Product::object;
    } else if (word == "-o") {
      command.output = context.resolve(value(word));
    } else if (word == "-MF" || word == "-MT" || word == "-MQ") {
      value(word);
    } else if (word == "-module" || word == "-isystem" || word.starts_with("-I")) {
      // Written modules are looked for there too; as -I, a replay does not write over them.
      command.flags.push_back(
          "-I" + command.system_folders.emplace_back(context.resolve(value(word.starts_with("-I") ? "-I" : word))));
    } else if (word.starts_with("-L") || word.starts_with("-l")) {
      word[1] == 'L' ? command.library_folders.push_back(context.resolve(value("-L")))
                     : command.libraries.push_back(value("-l"));
    } else if (word == "-D" || word == "-U") {
      command.flags.push_back(word + value(word));
    } else if (word.starts_with("-gpu=") || word.starts_with("-Mcuda=") || word.starts_with("-ta=")) {
      take_gpu_options(command, word);
    } else if (word.starts_with("-Wnvlink,")) {
      command.shown.nvlink = command.shown.nvlink || contains(word, "-v");
    } else if (!word.starts_with("-W") && !word.starts_with("-Minfo") &&
               !is_one_of(word, {"-MD", "-MMD", "-MP", "-v", "-w", "-shared"})) {
      command.flags.push_back(word);
    }
  }
  const auto is_cuda = [](const std::string& source) {
    return is_one_of(lowercase(extension(source)), {".cuf", ".cu"});
  };
  if (!compiles ||
      (std::ranges::none_of(command.flags, asks_for_gpu) && std::ranges::none_of(command.sources, is_cuda)))
    command.product = Product::nothing;
  return command;
}

Strings nvhpc_report_flags(const CompileCommand& command) {
  // The older spelling also turns CUDA Fortran on.
  const bool older = std::ranges::any_of(
      command.flags, [](const std::string& flag) { return flag.starts_with("-Mcuda=") || flag == "-Mcuda"; });
  Strings flags{older ? "-Mcuda=ptxinfo" : "-gpu=ptxinfo"};
  if (links_device_code(command)) flags.emplace_back("-Wnvlink,-v");
  return flags;
}

SourceReferences references_in(std::string_view source) {
  SourceReferences found;
  std::set<std::string> used;
  std::set<std::string> defined;
  for (const std::string_view whole : lines_of(source)) {
    const bool directive = trim(whole).starts_with('#');
    const std::string_view line = trim(trim(whole).substr(directive ? 1 : 0));
    const Strings words = split(lowercase(line.substr(0, line.find('!'))), " \t,:;()'\"<");
    if (words.size() < 2) continue;
    if (words[0] == "include") {
      if (std::string name = quoted_name(line.substr(std::min<std::size_t>(7, line.size()))); !name.empty())
        found.included.push_back(std::move(name));
    } else if (directive && (words[0] == "line" || to_integer(words[0]))) {
      const std::string_view name = between(line, "\"", "\"").value_or("<");
      if (name.empty() || name.starts_with('<')) continue;
      if (whole.data() == source.data()) found.origin = name;
      found.marked.emplace_back(name);
    } else if (words[0] == "use" && words[1] != "intrinsic") {
      used.insert(words[1] == "non_intrinsic" && words.size() > 2 ? words[2] : words[1]);
    } else if (words[0] == "submodule") {
      used.insert(words[1]);
    } else if (words[0] == "module" && words.size() == 2) {
      defined.insert(words[1]);
    }
  }
  std::ranges::set_difference(used, defined, std::back_inserter(found.modules));
  return found;
}

}  // namespace regblame::core
