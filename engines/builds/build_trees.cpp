#include "engines/builds/build_trees.hpp"

#include <algorithm>

#include "system/checkout.hpp"

namespace regblame::engines {

std::pair<fs::path, std::string> tree_of_build(const fs::path& root, const std::string& build) {
  const std::size_t colon = system::is_present(root / build) ? std::string::npos : build.rfind(':');
  return {system::real_path(root / build.substr(0, colon)), colon == std::string::npos ? "" : build.substr(colon + 1)};
}

std::string build_named_for(const Session& session, const fs::path& output) {
  const std::string named = session.scope().build;
  return named.empty() ? system::build_of(output, session.project().root).first : named;
}

void send_commands(Session& session, const std::string& build, const fs::path& tree, std::int64_t generated_at,
                   const std::vector<TreeCommand>& commands) {
  protocol::NoteObjects question{.scope = session.scope()};
  question.scope.build = build;
  question.list.tree = system::build_tree_around(tree, session.project().root).value_or(tree).string();
  question.list.generated_at = generated_at;
  for (const TreeCommand& command : commands) {
    analysis::ListedObject& object = question.list.objects.emplace_back();
    object.output = command.edge.output.string();
    object.required = command.edge.by_default;
    if (command.compiler.empty()) continue;
    object.sources = command.parsed.sources;
    object.toolkit = command.toolchain->toolkit_of(command.compiler);
    if (command.complete) object.flags = command.parsed.flags;
  }
  session.ask(question);
}

void consult_ninja(Session& session) {
  const std::string build = session.ask(protocol::GetOverview{session.scope()}).build;
  const auto [directory, configuration] = tree_of_build(session.project().root, build);
  const auto tree = build.empty() ? std::nullopt : ninja::Tree::at(directory, configuration);
  if (!tree) return;
  std::vector<TreeCommand> commands;
  try {
    for (ninja::Edge& edge : tree->edges()) commands.push_back(understand(std::move(edge)));
  } catch (const std::runtime_error&) {
    return;  // a tree that is half configured says nothing; doctor reports it
  }
  // A superbuild's compiles are in the trees of its external projects, and not among its own edges.
  const auto builds_elsewhere = [](const TreeCommand& command) { return contains(command.edge.command, "-stamp/"); };
  const bool has_own = std::ranges::any_of(commands, [](const TreeCommand& command) {
    return command.edge.output.extension() == ".o" || !command.compiler.empty();
  });
  if (has_own && std::ranges::none_of(commands, builds_elsewhere))
    send_commands(session, build, directory, tree->generated_at(), commands);
}

}  // namespace regblame::engines
