// compare: one state in two builds or architectures.

#include <fmt/format.h>

#include <algorithm>

#include "analysis/history/sides.hpp"
#include "analysis/names/name.hpp"
#include "cli/commands/commands.hpp"
#include "model/target.hpp"
#include "output/commands/comparison.hpp"
#include "output/text/records.hpp"
#include "output/text/wording.hpp"
#include "targets/registry.hpp"

namespace regblame::cli {
namespace {

/// A build's name wins over an architecture's.
protocol::Scope scope_of_side(const std::string& side, protocol::Scope scope, const Strings& builds) {
  const auto is_build = [&](const std::string& name) { return std::ranges::count(builds, name) > 0; };
  const std::size_t at = side.rfind('@');
  const std::string name = fs::path(side).lexically_normal().string();
  if (is_build(side)) {
    scope.build = side;
  } else if (const std::string directory = name.substr(0, name.find_last_not_of('/') + 1); is_build(directory)) {
    scope.build = directory;
  } else if (at != std::string::npos) {
    scope.build = side.substr(0, at);
    scope.arch = targets::canonical_arch(side.substr(at + 1));
  } else {
    scope.arch = targets::canonical_arch(side);
  }
  return scope;
}

analysis::Snapshot side_named(Session& session, const std::string& side, const std::string& commit,
                              const Strings& builds) {
  const protocol::Scope scope = scope_of_side(side, session.scope(), builds);
  analysis::Snapshot snapshot =
      session.ask(protocol::Show{.scope = scope, .commit = commit, .with_launches = true, .with_measurements = true});
  if (snapshot.kernels.empty() && snapshot.unmeasured.empty()) {
    throw std::runtime_error(
        fmt::format("'{}' is no build, and no architecture that build '{}' has in {}; the builds are {}", side,
                    snapshot.build, revision_name(commit), join(builds, ", ")));
  }
  return snapshot;
}

}  // namespace

Exit run_compare(Session& session, const CompareOptions& options) {
  const std::string commit = session.commit(options.revision);
  const analysis::Overview overview = session.ask(protocol::GetOverview{session.scope()});
  Session::require_history(overview.build);
  session.require_source(commit);
  analysis::Comparison comparison = analysis::compare_sides(
      side_named(session, options.before, commit, overview.builds),
      side_named(session, options.after, commit, overview.builds), {session.budget().config.pairs});

  const analysis::Pattern pattern(options.kernel);
  std::erase_if(comparison.changes,
                [&](const analysis::Change& change) { return !pattern.matches(change.latest().symbol); });
  pattern.keep_named(comparison.changes, [](const analysis::Change& change) { return change.latest().symbol; });
  if (comparison.changes.empty() && comparison.compared > 0)
    throw std::runtime_error(session.why_unmatched(options.kernel, commit));
  comparison.compared = comparison.changes.size();
  if (!options.all) analysis::drop_unchanged(comparison);
  sort_worst_first(comparison.changes, session.block_sizes());

  if (options.format == Format::json) {
    print_json_object(Json::object({{"before", options.before},
                                    {"after", options.after},
                                    {"commit", Json::known(commit)},
                                    {"differences", json_of_differences(comparison.usual_cause)}})
                          .merge(json_of_comparison(comparison, session.block_sizes())));
  } else {
    print_comparison(
        comparison,
        {.heading = fmt::format("From '{}' to '{}', in {}", options.before, options.after, revision_name(commit)),
         .before = "in '" + options.before + "'",
         .after = "in '" + options.after + "'",
         .is_grouped = !options.all,
         .is_of_one_revision = true},
        options.format, session.block_sizes());
  }
  return options.exit_code ? status_of(comparison) : fine;
}

}  // namespace regblame::cli
