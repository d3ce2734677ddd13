#include "cli/help.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <utility>

#include "output/format/terminal.hpp"
#include "output/format/wrapping.hpp"

namespace regblame::cli {
namespace {

struct Group {
  const char* title;
  const char* commands;
};

constexpr Group groups[] = {
    {"Start here", "show blame bisect tune check"},          {"Look at history", "diff log report compare backfill"},
    {"Study a kernel", "explain try run occupancy inspect"}, {"Keep to a budget", "init accept clean-build"},
    {"Share measurements", "push pull export import"},       {"Set up and maintain", "doctor scan gc daemon"},
};

constexpr std::size_t indent = 2;
constexpr std::size_t widest_name = 13;

struct HelpRow {
  std::string name;
  std::string text;
};

std::string listed(const std::vector<HelpRow>& rows, std::size_t name_width) {
  const std::size_t room = std::max(screen_width(), 2 * name_width) - indent - name_width;
  std::string text;
  for (const HelpRow& row : rows) {
    std::string name = row.name;
    for (const std::string& paragraph : split(row.text, "\n")) {
      for (const std::string& line : wrapped(paragraph, room, 0))
        text += fmt::format("  {:{}}{}\n", std::exchange(name, ""), name_width, line);
    }
  }
  return text;
}

}  // namespace

std::string overview_of(const std::vector<CommandSpec>& commands) {
  std::string text = fitted_lines(
      {"regblame: git blame for GPU registers", "", "Usage: regblame COMMAND [OPTION...]", "",
       "First build your project through regblame, in one of these ways:",
       "  cmake -B build -DCMAKE_CUDA_COMPILER_LAUNCHER=regblame-launch", "  make NVCC='regblame-launch nvcc'"},
      screen_width());
  for (const Group& group : groups) {
    std::vector<HelpRow> rows;
    for (const std::string& name : split(group.commands, " ")) {
      const CommandSpec& command = *std::ranges::find(commands, name, &CommandSpec::name);
      constexpr std::size_t widest_summary = 46;
      rows.push_back(
          {name, fmt::format("{:{}}  regblame {}", command.summary, widest_summary, command.examples.front())});
      constexpr std::size_t room_for_three_columns = 100;
      if (std::max(rows.back().text.size() + indent + widest_name, room_for_three_columns) > screen_width())
        rows.back().text = command.summary + "\n  regblame " + command.examples.front();
    }
    text += fmt::format("\n{}:\n{}", group.title, listed(rows, widest_name));
  }
  return text + fitted_lines({"", "'regblame COMMAND --help' lists a command's options.",
                              "--version prints the version, and "
                              "--cmake-include the file for -DCMAKE_PROJECT_INCLUDE.",
                              "Exit status: 0 fine; 1 a budget is broken or something got worse; 2 bad input, or "
                              "regblame cannot tell."},
                             screen_width());
}

std::string help_on(const CommandSpec& command) {
  CommonOptions unused;
  std::vector<Parameter> parameters = command.parameters;
  std::ranges::copy(common_parameters(unused), std::back_inserter(parameters));
  std::string usage = "Usage: regblame " + command.name + " [OPTION...]";
  std::vector<HelpRow> arguments;
  std::vector<HelpRow> options;
  for (const Parameter& parameter : parameters) {
    const bool is_option = parameter.name.starts_with('-');
    const std::string name(trim(replace_all(parameter.name, ",", ", ") + " " + parameter.value_name));
    std::vector<HelpRow>& rows = is_option ? options : arguments;
    rows.push_back({name, parameter.help});
    if (parameter.required) usage += " " + std::string(name.substr(contains(name, ",") ? name.find(',') + 2 : 0));
    if (!parameter.required && !is_option) usage += " [" + name + "]";
  }
  if (!command.formats.empty()) {
    options.push_back({"--format FORMAT", "text, " + join(command.formats, ", ")});
    options.push_back({"--json", "Short for --format json"});
  }
  constexpr std::size_t widest_option = 20;
  std::string text = fitted_lines({command.summary, "", usage, "", "Example:"}, screen_width());
  for (const std::string& example : command.examples)
    text += join(wrapped_command("  regblame " + example, screen_width()), "\n") + "\n";
  if (!arguments.empty()) text += "\nArguments:\n" + listed(arguments, widest_option);
  return text + "\nOptions:\n" + listed(options, widest_option);
}

}  // namespace regblame::cli
