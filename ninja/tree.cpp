#include "ninja/tree.hpp"

#include <nlohmann/json.hpp>
#include <set>

#include "system/checkout.hpp"
#include "system/git.hpp"

namespace regblame::ninja {

namespace {

std::string escaped(const std::string& path) {
  std::string text;
  for (const char c : path) {
    if (c == '$' || c == ' ' || c == ':') text += '$';
    text += c;
  }
  return text;
}

}  // namespace

std::optional<Tree> Tree::at(const fs::path& directory, const std::string& configuration) {
  const std::string manifest = configuration.empty() ? "build.ninja" : "build-" + configuration + ".ninja";
  if (!system::is_present(directory / manifest)) return std::nullopt;
  const std::string own = system::cmake_cache_entry(directory, "CMAKE_MAKE_PROGRAM");
  const auto program = system::find_program(own.empty() ? "ninja" : own);
  return program ? std::optional(Tree(system::real_path(directory), program->string(), manifest)) : std::nullopt;
}

std::int64_t Tree::generated_at() const {
  return system::stamp_of(directory_ / manifest_).value_or(system::FileStamp{}).changed_at;
}

fs::path Tree::log_directory() const {
  constexpr std::string_view binding = "builddir = ";
  for (const std::string& line : system::split_output(system::read_file(directory_ / manifest_), '\n')) {
    if (line.starts_with(binding)) return directory_ / line.substr(binding.size());
  }
  return directory_;
}

std::string Tree::tool(const std::string& name, const fs::path& manifest) const {
  const system::Outcome outcome = system::run({{program_, "-f", manifest, "-t", name}, directory_});
  if (outcome.status != 0)
    throw std::runtime_error("Ninja cannot read " + (directory_ / manifest_).string() + ": " + outcome.err);
  return outcome.out;
}

std::vector<Edge> Tree::edges() const {
  std::vector<Edge> found = parse_compile_commands(tool("compdb", manifest_), "the output of 'ninja -t compdb'");
  const auto lines = system::split_output(tool("commands", manifest_), '\n');
  const std::set<std::string> by_default(lines.begin(), lines.end());
  std::erase_if(found, [](const Edge& edge) { return edge.command.empty(); });
  for (Edge& edge : found) edge.by_default = by_default.contains(edge.command);
  return found;
}

std::map<fs::path, std::vector<std::string>> Tree::headers() const {
  std::map<fs::path, std::vector<std::string>> found;
  // This tool opens the logs, and deletes those of another version of Ninja, with -n too. So it is given a copy.
  const system::TemporaryDirectory logs;
  std::error_code never_built;
  fs::copy_file(log_directory() / ".ninja_deps", logs.path() / ".ninja_deps", never_built);
  const fs::path manifest = logs.path() / "build.ninja";
  system::write_file(manifest, "include " + escaped(manifest_) + "\nbuilddir = " + escaped(logs.path()) + "\n");
  fs::path output;
  for (const std::string& line : system::split_output(tool("deps", manifest), '\n')) {
    if (line.starts_with("    ")) {
      found[output].push_back((directory_ / line.substr(4)).lexically_normal().string());
    } else if (const std::size_t end = line.rfind(": #deps"); end != std::string::npos) {
      output = (directory_ / line.substr(0, end)).lexically_normal();
    }
  }
  return found;
}

std::vector<Edge> parse_compile_commands(std::string_view text, const std::string& name) {
  const auto shallow = [&](int depth, nlohmann::json::parse_event_t, nlohmann::json&) {
    if (depth > 8) throw std::runtime_error(name + " is nested too deeply to be a compilation database");
    return true;
  };
  std::vector<Edge> edges;
  try {
    const auto entries = nlohmann::json::parse(text, shallow);
    for (const auto& entry : entries.get_ref<const nlohmann::json::array_t&>()) {
      const fs::path directory = entry.at("directory").get<std::string>();
      const std::string output = entry.value("output", "");
      edges.push_back({directory, output.empty() ? fs::path() : (directory / output).lexically_normal(),
                       entry.value("command", ""), entry.value("arguments", std::vector<std::string>{}), true, output,
                       entry.value("file", "")});
    }
  } catch (const nlohmann::json::exception& error) {
    throw std::runtime_error(name + " is not a compilation database: " + error.what());
  }
  return edges;
}

}  // namespace regblame::ninja
