#include "toolchains/option_table.hpp"

#include <algorithm>
#include <stdexcept>

namespace regblame::toolchains {
namespace {

constexpr OptionRow shared_options[] = {
    {"--help", Attach::none, Use::no_product},
    {"--version", Attach::none, Use::no_product},
    {"-D", Attach::joined_or_separate, Use::flag},
    {"-E", Attach::none, Use::no_product},
    {"-I", Attach::joined_or_separate, Use::include_directory},
    {"-L", Attach::joined_or_separate, Use::library_directory},
    {"-M", Attach::none, Use::no_product},
    {"-MD", Attach::none, Use::writes_depfile},
    {"-MF", Attach::joined_or_separate, Use::depfile},
    {"-MM", Attach::none, Use::no_product},
    {"-MMD", Attach::none, Use::writes_depfile},
    {"-MP", Attach::none, Use::ignored},
    {"-MQ", Attach::separate, Use::ignored},
    {"-MT", Attach::separate, Use::ignored},
    {"-S", Attach::none, Use::no_product},
    {"-U", Attach::joined_or_separate, Use::flag},
    {"-W", Attach::joined, Use::ignored},
    {"-Wp,", Attach::joined, Use::flag},
    {"-Xlinker", Attach::separate, Use::ignored},
    {"-c", Attach::none, Use::compile_only},
    {"-fdiagnostics", Attach::joined, Use::ignored},
    {"-help", Attach::none, Use::no_product},
    {"-idirafter", Attach::separate, Use::path_flag},
    {"-include", Attach::separate, Use::path_flag},
    {"-iquote", Attach::separate, Use::path_flag},
    {"-isystem", Attach::joined_or_separate, Use::include_directory},
    {"-l", Attach::joined_or_separate, Use::library},
    {"-o", Attach::separate, Use::output},
    {"-pedantic", Attach::joined, Use::ignored},
    {"-shared", Attach::none, Use::ignored},
    {"-v", Attach::none, Use::ignored},
    {"-w", Attach::none, Use::ignored},
};

bool fits(const OptionRow& option, std::string_view word, Style style) {
  if (!word.starts_with(option.name)) return false;
  const std::string_view rest = word.substr(option.name.size());
  if (rest.empty() || (style == Style::nvidia && rest[0] == '=')) return true;
  if (option.attach == Attach::separate) return rest[0] == '=' || (style == Style::gcc && rest[0] == ' ');
  if (option.attach == Attach::number_or_separate) return to_integer(rest).has_value();
  return option.attach != Attach::none;
}

/// The longest name that fits; of two, the toolchain's own.
const OptionRow* option_for(std::string_view word, OptionTable table, Style style) {
  const OptionRow* best = nullptr;
  for (const OptionTable rows : {table, style == Style::gcc ? OptionTable(shared_options) : OptionTable()}) {
    for (const OptionRow& option : rows) {
      if (fits(option, word, style) && (best == nullptr || option.name.size() > best->name.size())) best = &option;
    }
  }
  return best;
}

std::string with_short_name(const std::string& word, OptionTable table) {
  const std::string name = word.substr(0, word.find('='));
  const auto row = std::ranges::find(table, name, &OptionRow::long_name);
  return row == table.end() ? word : std::string(row->name) + word.substr(name.size());
}

Strings with_files_read(const Strings& arguments, const CommandContext& context, int& files_left) {
  Strings words;
  for (const std::string& word : arguments) {
    if (!word.starts_with('@')) {
      words.push_back(word);
      continue;
    }
    if (--files_left < 0) throw std::runtime_error("options files include each other without end");
    append(words,
           with_files_read(split_words(context.read_file(context.resolve(word.substr(1)))), context, files_left));
  }
  return words;
}

bool is_kept_apart(const OptionRow& option) {
  return option.attach == Attach::separate || (option.attach == Attach::joined_or_separate && option.name.size() > 2);
}

std::string flag_of(const OptionRow& option, const std::string& value, Style style) {
  if (!is_kept_apart(option)) return std::string(option.name) + value;
  return std::string(option.name) + (style == Style::gcc ? " " : "=") + value;
}

/// A bare name after -include is looked for beside the command first, and then on the include path.
std::string path_in(const std::string& value, const CommandContext& context) {
  const std::string path = context.resolve(value);
  return system::is_present(path) || value.starts_with('.') ? path : value;
}

void take_usual(CompileCommand& command, const OptionRow& option, const std::string& value, Style style,
                const CommandContext& context) {
  switch (option.use) {
    case Use::flag:
      command.flags.push_back(flag_of(option, value, style));
      break;
    case Use::path_flag:
      command.flags.push_back(flag_of(option, path_in(value, context), style));
      break;
    case Use::include_directory:
      command.flags.push_back(flag_of(option, command.include_directories.emplace_back(context.resolve(value)), style));
      break;
    case Use::compile_only:
      command.product = Product::object;
      break;
    case Use::output:
      command.output = context.resolve(value);
      break;
    case Use::depfile:
      command.depfile = context.resolve(value);
      break;
    case Use::library:
      command.libraries.push_back(value);
      break;
    case Use::library_directory:
      command.library_directories.push_back(context.resolve(value));
      break;
    default:
      break;
  }
}

void take_file(CompileCommand& command, const std::string& word, const OptionReader& reader,
               const CommandContext& context) {
  const std::string path = context.resolve(word);
  const std::string& name = reader.style == Style::gcc ? path : word;  // a link may lead to a file with another suffix
  const std::string_view suffix = extension(name);
  if (suffix == ".o" || suffix == ".obj" || suffix == ".a") {
    command.objects.push_back(path);
  } else if (suffix != ".so" && !contains(file_name(name), ".so.")) {
    reader.take_source(name);
  }
}

}  // namespace

std::vector<Option> options_in(const Strings& words, OptionTable table, Style style) {
  std::vector<Option> options;
  for (std::size_t at = 0; at < words.size(); ++at) {
    if (words[at].empty()) continue;
    const std::string word = words[at].starts_with("--") ? with_short_name(words[at], table) : words[at];
    const OptionRow* const row = option_for(word, table, style);
    if (row == nullptr) {
      options.push_back({nullptr, word});
      continue;
    }
    std::string value = word.substr(row->name.size());
    const bool may_be_apart = row->attach != Attach::none && row->attach != Attach::joined;
    if (may_be_apart && value.empty() && at + 1 < words.size()) {
      value = words[++at];
    } else if (row->attach == Attach::separate || (style == Style::nvidia && value.starts_with('='))) {
      value.erase(0, 1);
    }
    options.push_back({row, std::move(value)});
  }
  return options;
}

void read_options(CompileCommand& command, const Strings& arguments, const OptionReader& reader,
                  const CommandContext& context) {
  int files_left = 100;
  take_options(command, options_in(with_files_read(arguments, context, files_left), reader.table, reader.style), reader,
               context);
}

void take_options(CompileCommand& command, const std::vector<Option>& options, const OptionReader& reader,
                  const CommandContext& context) {
  bool has_product = true;
  bool writes_depfile = false;
  command.output_directory = context.resolve(".");
  for (const auto& [row, value] : options) {
    if (row == nullptr && value.starts_with('-')) {
      command.flags.push_back(value);
    } else if (row == nullptr) {
      take_file(command, value, reader, context);
    } else if (row->use == Use::special) {
      reader.take_special(*row, value);
    } else {
      has_product = has_product && row->use != Use::no_product;
      writes_depfile = writes_depfile || row->use == Use::writes_depfile;
      command.depfile_is_partial = command.depfile_is_partial || row->name == "-MMD";
      take_usual(command, *row, value, reader.style, context);
    }
  }
  if (!has_product) command.product = Product::nothing;
  if (!writes_depfile) {
    command.depfile.clear();
  } else if (command.depfile.empty()) {
    command.depfile = usual_depfile(command);
  }
}

Strings words_of_flags(const Strings& flags, OptionTable table) {
  Strings words;
  for (const std::string& flag : flags) {
    const OptionRow* const option = option_for(flag, table, Style::gcc);
    if (option != nullptr && is_kept_apart(*option) && flag.compare(option->name.size(), 1, " ") == 0) {
      append(words, {std::string(option->name), flag.substr(option->name.size() + 1)});
    } else {
      words.push_back(flag);
    }
  }
  return words;
}

}  // namespace regblame::toolchains
