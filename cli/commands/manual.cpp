// The manual page and the shell completions, which the build makes from the table of commands.

#include <fmt/core.h>

#include "cli/command_table.hpp"
#include "cli/commands/commands.hpp"

namespace regblame::cli {
namespace {

std::string roff(std::string_view text) {
  return replace_all(replace_all(replace_all(text, "\\", "\\e"), "-", "\\-"), "'", "\\(aq");
}

std::string roff_list(const std::vector<Parameter>& parameters) {
  std::string text;
  for (const Parameter& parameter : parameters)
    text += fmt::format(".TP\n\\fB{}\\fR {}\n{}\n", roff(parameter.name), parameter.value_name, roff(parameter.help));
  return text;
}

std::string manual_page(const std::vector<CommandSpec>& commands) {
  CommonOptions unused;
  std::string text = ".TH REGBLAME 1 \"\" \"regblame " REGBLAME_VERSION
                     "\"\n.SH NAME\nregblame, regblame\\-launch, regblamed \\- git blame for GPU registers\n"
                     ".SH SYNOPSIS\n.B regblame\nCOMMAND [OPTION...]\n.br\n.B regblame\\-launch\nCOMPILER "
                     "[ARGUMENT...]\n.SH DESCRIPTION\n"
                     "regblame\\-launch runs a GPU compiler, and has regblamed, which starts by itself, keep each "
                     "kernel's registers, spills and stack, and hold them to "
                     "the budget in regblame.toml. regblame says which change raised them.\n.SH OPTIONS\n" +
                     roff_list(common_parameters(unused)) + ".SH COMMANDS\n";
  for (const CommandSpec& command : commands) {
    text += fmt::format(".SS {}\n{}.{}\n{}.PP\n.EX\nregblame {}\n.EE\n", command.name, roff(command.summary),
                        command.formats.empty() ? "" : " \\-\\-format takes text, " + join(command.formats, ", ") + ".",
                        roff_list(command.parameters), roff(join(command.examples, "\nregblame ")));
  }
  return text +
         ".SH EXIT STATUS\n0 fine; 1 a budget is broken or something got worse; 2 wrong use, bad input or cannot "
         "tell.\n"
         ".SH SEE ALSO\nThe manual in share/doc/regblame, which has the variables and the files.\n";
}

std::string options_of(const CommandSpec& command) {
  std::string words = "--help --format";
  CommonOptions unused;
  const std::vector<Parameter> common = common_parameters(unused);
  for (const auto* parameters : {&common, &command.parameters}) {
    for (const Parameter& parameter : *parameters)
      words += parameter.name.starts_with('-') ? " " + replace_all(parameter.name, ",", " ") : "";
  }
  return command.formats.empty() ? words : words + " --json";
}

std::string completion(const std::vector<CommandSpec>& commands, bool zsh) {
  Strings names;
  std::string cases;
  for (const CommandSpec& command : commands) {
    names.push_back(command.name);
    cases += fmt::format("    {}) choices='{}' ;;\n", command.name, options_of(command));
  }
  if (zsh) {
    return fmt::format(
        "#compdef regblame\nlocal choices\ncase $words[2] in\n{}esac\nif (( CURRENT == 2 )); then\n  compadd -- {}\n"
        "elif [[ $PREFIX == -* ]]; then\n  compadd -- ${{=choices}}\nelse\n  _files\nfi\n",
        cases, join(names, " "));
  }
  return fmt::format(
      "_regblame() {{\n  local choices= word=${{COMP_WORDS[COMP_CWORD]}}\n  case ${{COMP_WORDS[1]}} in\n{}  esac\n  [[ "
      "$word == -* ]] || choices=\n"
      "  ((COMP_CWORD > 1)) || choices='{}'\n  COMPREPLY=($(compgen -W \"$choices\" -- \"$word\"))\n}}\ncomplete -o "
      "default -F _regblame regblame\n",
      cases, join(names, " "));
}

}  // namespace

Exit run_manual(Session&, const ManualOptions& options) {
  std::vector<CommandSpec> commands = command_table();
  std::erase_if(commands, [](const CommandSpec& command) { return command.summary.empty(); });
  const fs::path directory = options.directory;
  system::write_file(directory / "regblame.1", manual_page(commands));
  for (const char* name : {"regblame-launch.1", "regblamed.1"})
    system::write_file(directory / name, ".so man1/regblame.1\n");
  system::write_file(directory / "regblame", completion(commands, false));
  system::write_file(directory / "_regblame", completion(commands, true));
  return fine;
}

}  // namespace regblame::cli
