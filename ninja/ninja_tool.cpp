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
    return found;
  }

  /// Generated headers hang on an order-only input, which is a phony target.
  system::Outcome make_inputs(const std::vector<std::string>& targets) override {
    if (targets.empty()) return {};
    system::Outcome listed = run({"-t", "query"}, targets);
    if (listed.status != 0) return listed;
    std::set<std::string> missing;
    bool are_inputs = false;
    for (const std::string& line : system::split_output(listed.out, '\n')) {
      if (!line.starts_with("    ")) {
        are_inputs = line.starts_with("  input:");
        continue;
      }
      const std::string input = line.substr(std::min(line.find_first_not_of(" |"), line.size()));
      if (are_inputs && !system::is_present(tree_.folder() / input)) missing.insert(input);
    }
    return missing.empty() ? system::Outcome{} : run({"-k", "0"}, {missing.begin(), missing.end()});
  }

  system::Outcome make(const std::string& target) override { return run({}, {target}); }

 private:
  system::Outcome run(std::vector<std::string> words, const std::vector<std::string>& targets) const {
    words.insert(words.begin(), tree_.program());
    words.insert(words.end(), targets.begin(), targets.end());
    return system::run({.arguments = std::move(words), .folder = tree_.folder(), .environment = environment_});
  }

  Tree tree_;
  system::Environment environment_;
};

}  // namespace

std::unique_ptr<BuildTool> ninja_tool(const fs::path& folder, system::Environment environment) {
  std::optional<Tree> tree = Tree::at(folder);
  if (!tree) return nullptr;
  return std::make_unique<NinjaTool>(std::move(*tree), std::move(environment));
}

}  // namespace regblame::ninja
