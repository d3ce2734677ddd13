#include "engines/builds/scan.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cli/commands/commands.hpp"
#include "engines/builds/build_trees.hpp"
#include "output/format/progress.hpp"
#include "output/format/terminal.hpp"
#include "system/checkout.hpp"

namespace regblame::cli {

Exit run_scan(Session& session, const ScanOptions& options) {
  fs::path tree = system::real_path(options.tree);
  if (tree.filename() == "compile_commands.json") tree = tree.parent_path();
  const auto commands = commands_of_tree(tree, Wrappers::ask);
  if (!commands) {
    throw std::runtime_error(fmt::format("{} has neither build.ninja nor compile_commands.json{}", options.tree,
                                         system::is_present(tree / "CMakeCache.txt")
                                             ? "; CMake writes one with -DCMAKE_EXPORT_COMPILE_COMMANDS=ON"
                                             : ""));
  }
  const auto first = std::ranges::find_if(
      *commands, [](const TreeCommand& command) { return command.edge.by_default && !command.parsed.sources.empty(); });
  if (first == commands->end())
    throw std::runtime_error(fmt::format("{} has no GPU compile in its default target", options.tree));

  // The tree may be of another project than the directory that we were started in.
  const protocol::Project project = protocol::project_of_compile(tree, first->parsed.sources);
  SessionOptions session_options = session.options();
  const bool named = !session.scope().build.empty() || system::build_tree_around(tree, project.root);
  session_options.build = named ? build_named_for(Session(session_options, project), first->edge.output)
                                : tree.lexically_relative(project.root).string();
  std::vector<ScanFailure> failures;
  {
    Progress progress;
    failures = scan_tree(*commands, {tree, project.root, session_options.build, static_cast<std::size_t>(options.jobs),
                                     [&](std::size_t done, std::size_t total, const std::string& what) {
                                       progress.show(done, total, what);
                                     }});
  }
  Session shown(session_options, project);
  shown.skip_refresh();
  send_commands(
      shown, session_options.build, tree,
      system::stamp_of(tree / (system::is_present(tree / "build.ninja") ? "build.ninja" : "compile_commands.json"))
          .value()
          .changed_at,
      *commands);
  for (const ScanFailure& failure : failures)
    note(fmt::format("{} does not compile: {}", failure.what, failure.reason));
  if (!failures.empty()) note("if a header is generated, build the tree once and scan it again");
  ShowOptions showing;
  showing.format = options.format;
  showing.all = options.all;
  run_show(shown, showing);
  return failures.empty() ? fine : cannot_tell;
}

}  // namespace regblame::cli
