#include <algorithm>
#include <set>

#include "ninja/build_tool.hpp"
#include "system/git.hpp"

namespace regblame::ninja {
namespace {

class NinjaTool : public BuildTool {
 public:
  NinjaTool(Tree tree, system::Environment environment)
      : tree_(std::move(tree)), environment_(std::move(environment)) {}

  std::vector<Edge> edges() override {
    std::vector<Edge> found = tree_.edges();
    std::erase_if(found, [](const Edge& edge) { return !edge.by_default; });
    // A command with no inputs is not in the compilation database.
    std::set<std::string> listed;
    for (const Edge& edge : found) listed.insert(edge.command);
    for (const std::string& command : system::split_output(run({"-t", "commands"}, {}).out, '\n')) {
      if (listed.insert(command).second)
        found.push_back({.directory = tree_.directory(), .output = {}, .command = command, .arguments = {}});
    }
    return found;
  }

  /// Generated headers hang on an order-only input, which is a phony target.
  system::Outcome make_inputs(const std::vector<std::string>& targets) override {
    std::vector<std::string> with_inputs = targets;
    std::erase(with_inputs, "");
    if (with_inputs.empty()) return {};
    system::Outcome listed = run({"-t", "query"}, with_inputs);
    if (listed.status != 0) return listed;
    std::set<std::string> missing;
    bool are_inputs = false;
    for (const std::string& line : system::split_output(listed.out, '\n')) {
      if (!line.starts_with("    ")) {
        are_inputs = line.starts_with("  input:");
        continue;
      }
      const std::string input = line.substr(std::min(line.find_first_not_of(" |"), line.size()));
      // A Fortran module comes from another compile, which is the caller's to run.
      const bool is_module = input.ends_with(".mod") || input.ends_with(".smod");
      if (are_inputs && !is_module && !system::is_present(tree_.directory() / input)) missing.insert(input);
    }
    return missing.empty() ? system::Outcome{} : run({"-k", "0"}, {missing.begin(), missing.end()});
  }

  system::Outcome run_edge(const Edge& edge) override {
    if (!edge.target.empty()) return run({}, {edge.target});
    return system::run(
        {.arguments = {"sh", "-c", edge.command}, .directory = edge.directory, .environment = environment_});
  }

 private:
  system::Outcome run(std::vector<std::string> words, const std::vector<std::string>& targets) const {
    words.insert(words.begin(), tree_.program());
    words.insert(words.end(), targets.begin(), targets.end());
    return system::run({.arguments = std::move(words), .directory = tree_.directory(), .environment = environment_});
  }

  Tree tree_;
  system::Environment environment_;
};

}  // namespace

std::unique_ptr<BuildTool> ninja_tool(const fs::path& directory, system::Environment environment) {
  std::optional<Tree> tree = Tree::at(directory);
  if (!tree) return nullptr;
  return std::make_unique<NinjaTool>(std::move(*tree), std::move(environment));
}

}  // namespace regblame::ninja
