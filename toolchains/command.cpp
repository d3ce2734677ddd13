#include "toolchains/command.hpp"

#include <algorithm>
#include <utility>

namespace regblame::toolchains {

CommandContext plain_context() {
  const auto nothing = [](const std::string&) { return std::string(); };
  return {.resolve = [](const std::string& path) { return path; }, .read_file = nothing, .variable = nothing};
}

bool links_device_code(const CompileCommand& command) {
  return command.product == Product::device_link ||
         (command.product == Product::program && (command.relocatable || !command.objects.empty()));
}

bool has_device_code(const CompileCommand& command) {
  return command.product != Product::nothing && (!command.sources.empty() || links_device_code(command));
}

bool has_separate_functions(const CompileCommand& command) {
  return command.relocatable || command.debug;
}

std::string output_for(const CompileCommand& command, const std::string& source) {
  if (!command.output.empty()) return command.output;
  if (command.product == Product::program) return command.output_directory + "/a.out";
  if (command.output_suffix == ".a") return command.output_directory + "/a.a";
  const std::string suffix = command.output_suffix.empty() ? ".o" : command.output_suffix;
  if (command.product == Product::device_link) return command.output_directory + "/a_dlink" + suffix;
  const std::string_view name = file_name(source);
  return command.output_directory + "/" + std::string(name.substr(0, name.size() - extension(name).size())) + suffix;
}

std::string main_output(const CompileCommand& command) {
  return output_for(command, command.sources.empty() ? "" : command.sources.front());
}

std::string usual_depfile(const CompileCommand& command) {
  if (command.sources.empty()) return {};
  const std::string output = output_for(command, command.sources.back());
  return output.substr(0, output.size() - extension(output).size()) + ".d";
}

Strings parse_depfile(std::string_view text) {
  Strings files;
  std::string word;
  bool in_targets = true;
  const auto end_word = [&] {
    if (!word.empty() && !in_targets) files.push_back(word);
    word.clear();
  };
  for (std::size_t at = 0; at < text.size(); ++at) {
    const std::size_t start = at;
    while (at + 1 < text.size() && (text[at] > ':' ? text[at] != '\\' : text[at] > '$' && text[at] != ':')) ++at;
    word.append(text, start, at - start);  // most bytes mean only themselves
    const char c = text[at];
    const char next = at + 1 < text.size() ? text[at + 1] : '\n';
    if (c == '\\' && (next == '\n' || next == '\r')) {
      end_word();
      at += text.substr(at + 1).starts_with("\r\n") ? 2U : 1U;
    } else if ((c == '\\' && (next == ' ' || next == '#')) || (c == '$' && next == '$')) {
      word += text[++at];
    } else if (c == ':' && in_targets &&
               (next == ' ' || next == '\t' || next == '\n' || next == '\r' || next == '\\')) {
      end_word();
      in_targets = false;
    } else if (c == ' ' || c == '\t' || c == '\n' || c == '\r') {
      end_word();
      in_targets = in_targets || c == '\n';
    } else {
      word += c;
    }
  }
  end_word();
  return files;
}

Strings parse_header_list(std::string_view printed, std::string_view source) {
  const auto is_source = [&](const std::string& file) { return file_name(file) == file_name(source); };
  const auto is_option = [](const std::string& file) { return file.starts_with('-') || file.starts_with("\"-"); };
  Strings files;
  std::string rule;
  for (const std::string_view line : lines_of(printed)) {
    rule += line;
    if (trim(line).ends_with('\\')) continue;
    const Strings own = parse_depfile(std::exchange(rule, ""));
    const bool is_a_rule = !own.empty() && (is_source(own.front()) || own.front().starts_with('/'));
    if (is_a_rule && std::ranges::any_of(own, is_source) && std::ranges::none_of(own, is_option)) append(files, own);
  }
  return files;
}

}  // namespace regblame::toolchains
