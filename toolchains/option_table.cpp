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

bool fits(const OptionRow& option, std::string_view word) {
  if (!word.starts_with(option.name)) return false;
  if (word.size() == option.name.size()) return true;
  if (option.attach == Attach::separate) return word[option.name.size()] == '=' || word[option.name.size()] == ' ';
  return option.attach != Attach::none;
}

/// The longest name that fits.
const OptionRow* option_for(std::string_view word, OptionTable table) {
  const OptionRow* best = nullptr;
  for (const OptionTable rows : {table, OptionTable(shared_options)}) {
    for (const OptionRow& option : rows) {
      if (fits(option, word) && (best == nullptr || option.name.size() > best->name.size())) best = &option;
    }
  }
  return best;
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

std::string flag_of(const OptionRow& option, const std::string& value) {
  return std::string(option.name) + (is_kept_apart(option) ? " " : "") + value;
}

/// A bare name after -include is looked for beside the command first, and then on the include path.
std::string path_in(const std::string& value, const CommandContext& context) {
  const std::string path = context.resolve(value);
  return system::is_present(path) || value.starts_with('.') ? path : value;
}

void take_usual(CompileCommand& command, const OptionRow& option, const std::string& value,
                const CommandContext& context) {
  switch (option.use) {
    case Use::flag:
      command.flags.push_back(flag_of(option, value));
      break;
    case Use::path_flag:
      command.flags.push_back(flag_of(option, path_in(value, context)));
      break;
    case Use::include_directory:
      command.flags.push_back(flag_of(option, command.include_directories.emplace_back(context.resolve(value))));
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

void take_file(CompileCommand& command, const std::string& path, const OptionReader& reader) {
  const std::string_view suffix = extension(path);
  if (suffix == ".o" || suffix == ".obj" || suffix == ".a") {
    command.objects.push_back(path);
  } else if (suffix != ".so" && !contains(file_name(path), ".so.")) {
    reader.take_source(path);
  }
}

}  // namespace

void read_options(CompileCommand& command, const Strings& arguments, const OptionReader& reader,
                  const CommandContext& context) {
  int files_left = 100;
  const Strings words = with_files_read(arguments, context, files_left);
  bool has_product = true;
  bool writes_depfile = false;
  command.output_directory = context.resolve(".");
  for (std::size_t at = 0; at < words.size(); ++at) {
    const std::string& word = words[at];
    if (!word.starts_with('-')) {
      if (!word.empty()) take_file(command, context.resolve(word), reader);
      continue;
    }
    const OptionRow* const option = option_for(word, reader.table);
    if (option == nullptr) {
      command.flags.push_back(word);
      continue;
    }
    std::string value = word.substr(option->name.size());
    const bool may_be_apart = option->attach == Attach::separate || option->attach == Attach::joined_or_separate;
    if (may_be_apart && value.empty() && at + 1 < words.size()) {
      value = words[++at];
    } else if (option->attach == Attach::separate) {
      value.erase(0, 1);
    }
    has_product = has_product && option->use != Use::no_product;
    writes_depfile = writes_depfile || option->use == Use::writes_depfile;
    command.depfile_is_partial = command.depfile_is_partial || word == "-MMD";
    if (option->use == Use::special) {
      reader.take_special(*option, value);
    } else {
      take_usual(command, *option, value, context);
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
    const OptionRow* const option = option_for(flag, table);
    if (option != nullptr && is_kept_apart(*option) && flag.compare(option->name.size(), 1, " ") == 0) {
      append(words, {std::string(option->name), flag.substr(option->name.size() + 1)});
    } else {
      words.push_back(flag);
    }
  }
  return words;
}

}  // namespace regblame::toolchains
