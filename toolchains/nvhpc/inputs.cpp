#include "toolchains/nvhpc/inputs.hpp"

#include <algorithm>
#include <set>

#include "model/suffixes.hpp"

namespace regblame::toolchains::nvhpc {
namespace {

/// The name in quotes, or in angle brackets, that starts `text`.
std::string quoted_name(std::string_view text) {
  text = trim(text);
  if (text.empty() || !contains("\"'<", text.substr(0, 1))) return {};
  return std::string(between(text, text.substr(0, 1), text[0] == '<' ? ">" : text.substr(0, 1)).value_or(""));
}

struct ModuleNames {
  std::set<std::string> used;
  std::set<std::string> defined;
};

void read_statement(const std::string& statement, ModuleNames& names) {
  const Strings words = split(statement, " \t,:()&");
  if (words.size() < 2) return;
  if (words[0] == "use" && words[1] != "intrinsic") {
    names.used.insert(words[1] == "non_intrinsic" && words.size() > 2 ? words[2] : words[1]);
  } else if (words[0] == "submodule" && words.size() > 2) {
    names.used.insert(words.size() > 3 ? words[1] + "-" + words[2] : words[1]);
    names.defined.insert(words[1] + "-" + words.back());
  } else if (words[0] == "module" && words.size() == 2) {
    names.defined.insert(words[1]);
  }
}

/// CMake's Ninja generator preprocesses by a command of its own, and gives the compile no -D.
Strings defines_behind(const std::string& copy, const std::string& tree) {
  const std::optional<std::string> name = system::path_within(copy, tree);
  const std::string rules =
      system::read_file_if_present(fs::path(tree) / "build.ninja", std::size_t{1} << 30).value_or("");
  const std::size_t edge = name ? rules.find("\nbuild " + replace_all(*name, " ", "$ ")) : std::string::npos;
  if (edge == std::string::npos) return {};
  const std::string variables = rules.substr(edge, rules.find("\n\n", edge) - edge) + "\n";
  return split_words(replace_all(between(variables, "\n  DEFINES = ", "\n").value_or(""), "$$", "$"));
}

/// Whether it takes a tool such as fypp or m4 to make Fortran of it. The compiler's own preprocessor cannot.
bool is_template(const std::string& file) {
  const std::string text = system::read_regular_file(file).value_or("");
  const auto has_directive = [](std::string_view line) {
    const std::string_view start = trim(line).substr(0, 2);
    return start == "#:" || start == "$:" || start == "@:" || start == "#!" || contains(line, "}$");
  };
  const CodeSuffix suffix = code_suffix_of(file);
  return suffix.suffix.empty() || std::ranges::any_of(lines_of(text), has_directive);
}

class InputFinder {
 public:
  InputFinder(const CompileCommand& command, const std::string& source, const Search& search)
      : command_(command),
        search_(search),
        include_directories_(command.include_directories),
        found_{.source = user_file_behind(source)} {
    if (found_.source != source && is_template(found_.source)) {
      found_.generated_copy = source;
    } else if (found_.source != source) {
      add_preprocessing(source);
    }
    found_.is_prerequisite = !references_of(source).defined.empty();
    visit(source);
    for (const std::string& flag : command.flags) {
      const bool is_forced = flag.starts_with("-include ") || flag.starts_with("--preinclude ");
      if (const auto file = is_forced ? find(flag.substr(flag.find(' ') + 1), source) : std::nullopt) visit(*file);
    }
  }

  SourceInputs take() { return std::move(found_); }

 private:
  const SourceReferences& references_of(const std::string& file) {
    const auto [entry, is_new] = references_.try_emplace(file);
    if (is_new) entry->second = references_in(system::read_regular_file(file).value_or(""));
    return entry->second;
  }

  std::optional<std::string> find(const std::string& name, const fs::path& named_in) const {
    Strings directories{search_.directory, named_in.parent_path().string(),
                        fs::path(found_.source).parent_path().string()};
    append(directories, include_directories_);
    for (const std::string& directory : directories) {
      const fs::path path = system::real_path(fs::path(directory) / name);
      if (system::stamp_of(path).value_or(system::FileStamp{}).regular) return path.string();
    }
    return std::nullopt;
  }

  /// The file itself, unless it is a preprocessed copy.
  std::string user_file_behind(const std::string& file) {
    const std::string& origin = references_of(file).origin;
    const fs::path path = system::real_path(fs::path(search_.directory) / origin);
    return !origin.empty() && system::is_present(path) ? path.string() : file;
  }

  void add_preprocessing(const std::string& copy) {
    found_.flags = defines_behind(copy, search_.directory);
    const std::string_view suffix = extension(found_.source);
    const bool has_directives = contains("\n" + system::read_regular_file(found_.source).value_or(""), "\n#");
    if (suffix == lowercase(suffix) && has_directives) found_.flags.emplace_back("-Mpreprocess");
  }

  bool defines(const std::string& file, const std::string& module) {
    return std::ranges::count(references_of(file).defined, module) > 0;
  }

  /// The second line of a .mod file is "LENGTH SOURCE ...", with the source as its compile was given it.
  std::optional<std::string> source_behind(const fs::path& module_file, const std::string& module) {
    const std::string text = system::read_regular_file(module_file).value_or("");
    if (!without_date(text)) return std::nullopt;
    const std::string_view line = lines_of(text)[1];
    const std::size_t blank = line.find(' ');
    const auto length = to_integer(line.substr(0, blank));
    if (!length || *length < 0) return std::nullopt;
    const std::string name(line.substr(blank + 1, static_cast<std::size_t>(*length)));
    const fs::path beside = module_file.parent_path();
    for (const std::optional<std::string>& source :
         {find(name, module_file), find(name, beside), find(name, fs::path(search_.directories.root) / "")}) {
      if (source && defines(*source, module) && fs::last_write_time(*source) <= fs::last_write_time(module_file))
        return source;
    }
    return std::nullopt;
  }

  /// Nothing if two files define it, and the unit is not known to have read either.
  std::optional<std::string> source_in_tree(const std::string& module) {
    for (const std::string& file : search_.likely_sources) {
      if (code_suffix_of(file).is_fortran && defines(file, module) && !is_template(file)) return file;
    }
    Strings candidates;
    std::error_code unreadable;
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(search_.directories.root, unreadable)) {
      if (code_suffix_of(entry.path().native()).is_fortran && defines(entry.path(), module))
        candidates.push_back(entry.path());
    }
    if (candidates.size() != 1) return std::nullopt;
    return candidates.front();
  }

  void visit_module(const std::string& module, const std::string& used_in) {
    const std::optional<std::string> module_file = find(module + ".mod", used_in);
    std::optional<std::string> source;
    if (!search_.has_build_products) {
      source = source_in_tree(module);
    } else if (module_file) {
      source = source_behind(*module_file, module);
    }
    const bool is_known = source && (seen_.contains(*source) || visit_prerequisite(*source));
    if (!is_known && module_file && is_first_visit(*module_file)) found_.files.push_back(*module_file);
  }

  /// Returns whether its text and its flags tell all that went into its module.
  bool visit_prerequisite(const std::string& source) {
    const std::optional<Strings> flags = search_.flags_of ? search_.flags_of(user_file_behind(source)) : std::nullopt;
    const Strings outer_directories = include_directories_;
    const std::size_t lost_before = lost_includes_;
    Strings own_directories;
    for (const std::string& flag : flags.value_or(Strings{})) {
      if (flag.starts_with("-I")) own_directories.push_back(flag.substr(2));
      const bool is_shared = std::ranges::count(command_.flags, flag) + std::ranges::count(found_.flags, flag) > 0;
      if (!flag.starts_with("-I") && !is_shared) found_.flags_of_prerequisites.push_back("module: " + flag);
    }
    include_directories_.insert(include_directories_.begin(), own_directories.begin(), own_directories.end());
    visit(source);
    include_directories_ = outer_directories;
    found_.prerequisites.push_back(source);
    const bool has_directives = contains("\n" + system::read_regular_file(source).value_or(""), "\n#");
    return flags || !search_.has_build_products || (!has_directives && lost_includes_ == lost_before);
  }

  bool is_first_visit(const std::string& file) {
    const bool is_of_system =
        file.starts_with("/usr/include/") ||
        (!search_.directories.toolkit.empty() && system::path_within(file, search_.directories.toolkit));
    return !is_of_system && seen_.insert(file).second;
  }

  void visit(const std::string& file) {
    if (!is_first_visit(file)) return;
    const std::string own = user_file_behind(file);
    const bool is_copy = own != file;
    const bool is_generated = is_copy && is_template(own);
    if (is_generated) found_.files.push_back(file);
    // In a scratch checkout the markers of a generated file still lead to the user's.
    const bool follows_markers = !is_generated || search_.has_build_products;
    if (!is_copy || (follows_markers && is_first_visit(own))) found_.files.push_back(own);
    const SourceReferences& references = references_of(file);
    // What a line marker names is in the copy already, as far as the preprocessor kept it.
    for (const std::string& name : references.marked) {
      const auto marked = find(name, own);
      if (marked && follows_markers && is_first_visit(*marked)) found_.files.push_back(*marked);
    }
    for (const std::string& name : references.included) {
      if (const auto included = find(name, own)) {
        visit(*included);
      } else {
        ++lost_includes_;
      }
    }
    for (const std::string& module : references.modules) visit_module(module, own);
  }

  const CompileCommand& command_;
  const Search& search_;
  Strings include_directories_;  ///< of the source that is being visited
  std::size_t lost_includes_ = 0;
  std::map<std::string, SourceReferences> references_;
  std::set<std::string> seen_;
  SourceInputs found_;
};

}  // namespace

SourceReferences references_in(std::string_view source) {
  SourceReferences found;
  ModuleNames names;
  std::string statements;
  for (const std::string_view whole : lines_of(source)) {
    const bool is_directive = trim(whole).starts_with('#');
    std::string_view line = trim(trim(whole).substr(is_directive ? 1 : 0));
    // "!$" and "!@cuf" in front make a line that is compiled only with OpenMP or CUDA Fortran.
    if (line.starts_with("!$ ") || line.starts_with("!@cuf ") || line.starts_with("!@acc "))
      line = trim(line.substr(line.find(' ')));
    const std::string code = lowercase(trim(line.substr(0, line.find('!'))));
    const Strings words = split(code, " \t'\"<");
    if (words.empty()) continue;
    if (words[0] == "include") {
      std::string name = quoted_name(line.substr(std::string_view("include").size()));
      if (!name.empty()) found.included.push_back(std::move(name));
    } else if (!is_directive) {
      statements += code + (code.ends_with('&') ? " " : ";");
    } else if (words[0] == "line" || to_integer(words[0])) {
      const std::string_view name = between(line, "\"", "\"").value_or("<");
      if (name.empty() || name.starts_with('<')) continue;
      if (whole.data() == source.data()) found.origin = name;
      found.marked.emplace_back(name);
    }
  }
  for (const std::string& statement : split(statements, ";")) read_statement(statement, names);
  std::ranges::set_difference(names.used, names.defined, std::back_inserter(found.modules));
  found.defined.assign(names.defined.begin(), names.defined.end());
  return found;
}

SourceInputs follow_references(const CompileCommand& command, const std::string& source, const Search& search) {
  return InputFinder(command, source, search).take();
}

std::optional<std::string> without_date(std::string_view module_file) {
  const std::vector<std::string_view> lines = lines_of(module_file.substr(0, 8192));
  if (lines.size() < 3 || !lines[0].starts_with('V') || !contains(lines[0], " :0x")) return std::nullopt;
  return std::string(lines[0]).append(module_file.substr(lines[0].size() + lines[1].size() + lines[2].size()));
}

}  // namespace regblame::toolchains::nvhpc
