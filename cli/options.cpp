#include "cli/options.hpp"

#include <fmt/core.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include <algorithm>

#include "cli/command_table.hpp"
#include "cli/help.hpp"
#include "system/process.hpp"

namespace regblame::cli {
namespace {

void add_parameter(CLI::App& app, const Parameter& parameter) {
  CLI::Option* const option = std::visit(
      [&]<class Field>(Field* field) {
        if constexpr (std::is_same_v<Field, bool>) {
          return app.add_flag(parameter.name, *field, parameter.help);
        } else if constexpr (std::is_same_v<Field, std::int64_t>) {
          return app.add_option(parameter.name, *field, parameter.help)
              ->check(CLI::Range(parameter.least, parameter.most).description(""));
        } else {
          return app.add_option(parameter.name, *field, parameter.help)
              ->allow_extra_args(std::is_same_v<Field, Strings> && !parameter.name.starts_with('-'));
        }
      },
      parameter.field);
  option->type_name(parameter.value_name)->required(parameter.required);
}

Strings without_program(const Strings& arguments, const std::vector<CommandSpec>& commands) {
  const auto dashes = std::ranges::find(arguments, "--");
  for (const CommandSpec& command : commands) {
    const auto program = std::ranges::find_if(command.parameters, &Parameter::follows_dashes);
    if (dashes == arguments.end() || program == command.parameters.end() ||
        std::find(arguments.begin(), dashes, command.name) == dashes)
      continue;
    std::get<Strings*>(program->field)->assign(dashes + 1, arguments.end());
    return {arguments.begin(), dashes};
  }
  return arguments;
}

struct FormatChoice {
  std::string name = "text";
  bool json = false;
};

void add_common(CLI::App& app, CommonOptions& options, FormatChoice& format) {
  for (const Parameter& parameter : common_parameters(options)) add_parameter(app, parameter);
  app.add_option("--format", format.name);
  app.add_flag("--json", format.json);
}

Format chosen_format(const FormatChoice& choice, const CommandSpec& command) {
  const std::string name = choice.json ? "json" : lowercase(choice.name);
  if (name != "text" && std::ranges::count(command.formats, name) == 0) {
    throw std::runtime_error(fmt::format("'{}' has no format '{}'; use text{}{}", command.name, name,
                                         command.formats.empty() ? "" : ", ", join(command.formats, ", ")));
  }
  const Strings names{"text", "json", "csv", "markdown", "sarif"};
  return static_cast<Format>(std::ranges::find(names, name) - names.begin());
}

}  // namespace

std::optional<ParsedCommand> parse_arguments(const Strings& arguments, Exit& status) {
  CommonOptions options;
  const std::vector<CommandSpec> commands = command_table();
  FormatChoice format;
  CLI::App app("git blame for GPU registers", "regblame");
  app.set_version_flag("--version", "regblame " REGBLAME_VERSION);
  app.add_flag_callback(
      "--cmake-include",
      [] {
        throw CLI::CallForVersion(
            (system::own_executable().parent_path() / REGBLAME_MODULE_DIRECTORY / "regblameInclude.cmake")
                .lexically_normal()
                .string(),
            0);
      },
      "Print the file to give to -DCMAKE_PROJECT_INCLUDE");
  app.require_subcommand(0, 1);
  add_common(app, options, format);
  Strings names;
  for (const CommandSpec& command : commands) {
    CLI::App& sub = *app.add_subcommand(command.name, command.summary);
    for (const Parameter& parameter : command.parameters) add_parameter(sub, parameter);
    add_common(sub, options, format);
    if (!command.summary.empty()) names.push_back(command.name);
  }

  try {
    const Strings own = without_program(arguments, commands);
    app.parse(Strings(own.rbegin(), own.rend()));
  } catch (const CLI::CallForHelp&) {
    const auto asked =
        std::ranges::find_if(commands, [&](const CommandSpec& one) { return app.got_subcommand(one.name); });
    fmt::print("{}", asked == commands.end() ? overview_of(commands) : help_on(*asked));
    status = fine;
    return std::nullopt;
  } catch (const CLI::Success& asked) {
    app.exit(asked);
    status = fine;
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    const auto chosen = app.get_subcommands();
    if (const Strings stray = app.remaining(); chosen.empty() && !stray.empty() && !stray[0].starts_with('-')) {
      throw std::runtime_error(
          fmt::format("'{}' is not a command; did you mean '{}'?", stray[0], nearest(stray[0], names)));
    }
    throw std::runtime_error(
        fmt::format("{}; see 'regblame {}--help'", error.what(), chosen.empty() ? "" : chosen[0]->get_name() + " "));
  }
  for (const CommandSpec& command : commands) {
    if (!app.got_subcommand(command.name)) continue;
    command.options->format = chosen_format(format, command);
    SessionOptions session_options{
        .build = options.build, .arch = options.arch, .source = command.options->source_glob};
    if (command.options->threads > 0) session_options.launch.threads = command.options->threads;
    if (command.options->dynamic_shared >= 0)
      session_options.launch.dynamic_shared_bytes = command.options->dynamic_shared;
    return ParsedCommand{.directory = options.directory, .session_options = session_options, .run = command.run};
  }
  fmt::print(stderr, "{}", overview_of(commands));
  status = cannot_tell;
  return std::nullopt;
}

}  // namespace regblame::cli
