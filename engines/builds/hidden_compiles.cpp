#include "engines/builds/hidden_compiles.hpp"

#include <algorithm>

namespace regblame::engines {
namespace {

constexpr const char* use_command = ", so its compiles cannot be listed; use --command";

/// As FindCUDA and FindHIP name them too.
bool is_gpu_object(std::string_view name) {
  return name.ends_with(".o") && !contains(name, " ") &&
         (is_gpu_source(name.substr(0, name.size() - 2)) || contains(name, "_generated_"));
}

}  // namespace

Strings hidden_compiles(const GroupKeys& keys, const std::vector<analysis::ChangedFile>& changed) {
  const ConfiguredTree& tree = keys.tree();
  std::set<std::string> listed_objects;
  bool has_generated_source = false;
  for (const TreeCommand& command : tree.commands()) {
    if (command.toolchain != nullptr) listed_objects.insert(command.edge.output.filename());
    for (const std::string& source : command.compiler.empty() ? Strings{} : command.parsed.sources)
      has_generated_source = has_generated_source || system::path_within(source, tree.directory().native());
  }
  const std::set<std::string> read = keys.files_read();
  std::set<std::string> unread_sources;
  for (const analysis::ChangedFile& file : changed) {
    if (is_gpu_source(file.path) && !read.contains(file.path) && !has_generated_source)
      unread_sources.insert(file.path);
  }

  std::set<std::string> found;
  for (const TreeCommand& command : tree.commands()) {
    if (command.toolchain != nullptr || changed.empty()) continue;
    const bool is_external = contains(command.edge.command, "-stamp/");
    Strings words = words_of(command.edge);
    words.push_back(command.edge.input);
    for (const std::string& word : words) {
      const std::string name(file_name(word));
      if (is_gpu_object(name) && !listed_objects.contains(name))
        found.insert(name + " is made by a script" + use_command);
      const fs::path file = (command.edge.directory / word.substr(word.starts_with("-S/") ? 2 : 0)).lexically_normal();
      const std::string path = tree.name_of(file);
      if (unread_sources.contains(path)) found.insert(path + " goes into a script" + use_command);
      const auto lies_there = [&](const analysis::ChangedFile& other) { return other.path.starts_with(path + "/"); };
      if (is_external && (path == "." || std::ranges::any_of(changed, lies_there)))
        found.insert("'" + path + "' is built as an external project" + use_command);
    }
  }
  return {found.begin(), found.end()};
}

}  // namespace regblame::engines
