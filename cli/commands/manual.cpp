// The manual page and the shell completions, which the build makes from the table of commands.

#include <fmt/core.h>

#include "analysis/names/name.hpp"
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

/// For each command: its options, and whether its first argument is a kernel.
std::string cases_for(const std::vector<CommandSpec>& commands) {
  std::string cases;
  for (const CommandSpec& command : commands) {
    const bool takes_kernel = std::ranges::count(command.parameters, "PATTERN", &Parameter::name) > 0;
    cases += fmt::format("    {}) choices='{}' takes_kernel={} ;;\n", command.name, options_of(command),
                         takes_kernel ? "yes" : "");
  }
  return cases;
}

constexpr const char* bash_completion = R"script(_regblame() {
  local choices= takes_kernel= word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}
  case ${COMP_WORDS[1]} in
@CASES@  esac
  if ((COMP_CWORD == 1)); then
    choices='@COMMANDS@'
  elif [[ $word == -* ]]; then
    :
  elif [[ $previous == --format ]]; then
    choices='text json csv markdown sarif'
  elif [[ $previous == --metric || $previous == --sort ]]; then
    choices='registers spills stack shared'
  elif [[ $previous == daemon ]]; then
    choices='start stop status'
  elif [[ $previous == --kernel || ($takes_kernel && $COMP_CWORD == 2) ]]; then
    choices=$(regblame kernel-names 2>/dev/null)
  else
    choices=
  fi
  COMPREPLY=($(compgen -W "$choices" -- "$word"))
}
complete -o default -F _regblame regblame
)script";

constexpr const char* zsh_completion = R"script(#compdef regblame
local choices takes_kernel
case $words[2] in
@CASES@esac
if (( CURRENT == 2 )); then
  compadd -- @COMMANDS@
elif [[ $PREFIX == -* ]]; then
  compadd -- ${=choices}
elif [[ $words[CURRENT-1] == --format ]]; then
  compadd text json csv markdown sarif
elif [[ $words[CURRENT-1] == (--metric|--sort) ]]; then
  compadd registers spills stack shared
elif [[ $words[CURRENT-1] == daemon ]]; then
  compadd start stop status
elif [[ $words[CURRENT-1] == --kernel || (-n $takes_kernel && $CURRENT == 3) ]]; then
  compadd -- $(regblame kernel-names 2>/dev/null)
else
  _files
fi
)script";

std::string completion(const char* script, const std::vector<CommandSpec>& commands) {
  Strings names;
  for (const CommandSpec& command : commands) names.push_back(command.name);
  return replace_all(replace_all(script, "@CASES@", cases_for(commands)), "@COMMANDS@", join(names, " "));
}

}  // namespace

Exit run_kernel_names(Session& session, const Options&) {
  // It must be quick, and a shell expands what it is given: so no build tool is asked, and only plain words are
  // printed.
  session.skip_refresh();
  std::set<std::string> names;
  for (const Kernel& kernel : session.ask(protocol::Show{session.scope()}).kernels)
    names.insert(analysis::parse_name(kernel.symbol).leaf);
  for (const std::string& name : names) {
    if (std::ranges::all_of(name, [](char c) { return c != '$' && is_word_character(c); })) fmt::print("{}\n", name);
  }
  return fine;
}

Exit run_manual(Session&, const ManualOptions& options) {
  std::vector<CommandSpec> commands = command_table();
  std::erase_if(commands, [](const CommandSpec& command) { return command.summary.empty(); });
  const fs::path directory = options.directory;
  system::write_file(directory / "regblame.1", manual_page(commands));
  for (const char* name : {"regblame-launch.1", "regblamed.1"})
    system::write_file(directory / name, ".so man1/regblame.1\n");
  system::write_file(directory / "regblame", completion(bash_completion, commands));
  system::write_file(directory / "_regblame", completion(zsh_completion, commands));
  return fine;
}

}  // namespace regblame::cli
