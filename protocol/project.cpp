#include "protocol/project.hpp"

#include "model/suffixes.hpp"
#include "system/checkout.hpp"
#include "system/process.hpp"

namespace regblame::protocol {
namespace {

using system::Checkout;
using system::is_present;
using system::path_within;

std::optional<fs::path> source_directory(const fs::path& directory, const std::vector<std::string>& arguments) {
  for (const std::string& argument : arguments) {
    if (!argument.starts_with('-') && is_source(argument) && is_present(directory / argument))
      return system::real_path(directory / argument).parent_path();
  }
  return std::nullopt;
}

/// The source tree that the build tree around `directory` was configured from.
std::optional<fs::path> configured_source(const fs::path& directory) {
  std::optional<fs::path> source;
  for (fs::path at = directory; at.has_relative_path(); at = at.parent_path()) {
    std::string home = system::cmake_cache_entry(at, "CMAKE_HOME_DIRECTORY");
    if (const auto meson = system::read_file_if_present(at / "meson-info/meson-info.json")) {
      constexpr std::string_view key = R"("source": ")";
      if (const std::size_t start = meson->find(key); start != std::string::npos) {
        home = meson->substr(start + key.size(), meson->find('"', start + key.size()) - start - key.size());
      }
    }
    if (!home.empty() && is_present(home)) source = system::real_path(home);
    // A linked worktree is a project of its own, wherever it lies.
    if (const auto checkout = system::checkout_at(at);
        checkout && checkout->git_directory != checkout->common_directory)
      break;
  }
  return source;
}

/// Whether a clone inside another's tree is that project's dependency, and not a project of its own.
bool is_vendored(const Checkout& inner, const Checkout& outer, const fs::path& directory) {
  const bool is_worktree = inner.git_directory != inner.common_directory;
  if (is_worktree || !path_within(directory.native(), outer.root.native())) return false;
  const bool runs_inside = path_within(directory.native(), inner.root.native()).has_value();
  if (!runs_inside && path_within(inner.root.native(), directory.native())) return true;
  const bool outer_has_budget = is_present(outer.root / "regblame.toml");
  if (!runs_inside && outer_has_budget) return true;
  const bool stands_alone = is_present(inner.root / "regblame.toml") || is_present(inner.git_directory / "regblame");
  return !stands_alone && (outer_has_budget || !runs_inside);
}

std::optional<Checkout> top_checkout(const fs::path& anchor, const fs::path& directory) {
  auto checkout = system::checkout_around(anchor);
  while (checkout && checkout->root.has_relative_path()) {
    const auto outer = system::checkout_around(checkout->root.parent_path());
    if (!outer) break;
    if (!is_vendored(*checkout, *outer, directory) && !system::is_submodule(*checkout, *outer)) break;
    checkout = outer;
  }
  return checkout;
}

fs::path root_without_git(const fs::path& directory, const std::optional<fs::path>& source) {
  for (fs::path at = source.value_or(directory); at.has_relative_path(); at = at.parent_path()) {
    if (is_present(at / "regblame.toml")) return at;
  }
  fs::path root = directory;
  if (source && !path_within(source->native(), directory.native())) {
    // Built beside the sources, as in "cd build && nvcc ../src/a.cu", or somewhere else altogether.
    root = path_within(source->native(), directory.parent_path().native()) ? directory.parent_path() : *source;
  }
  while (root.has_relative_path() && is_present(root.parent_path() / "Makefile")) root = root.parent_path();
  return root;
}

fs::path database_without_git(const fs::path& root) {
  fs::path state = system::variable("XDG_STATE_HOME");
  if (!state.is_absolute()) state = fs::path("/") / system::variable("HOME") / ".local/state";
  return state / "regblame" / root.relative_path() / "history.db";
}

Project project_at(const fs::path& root) {
  if (const std::string named = system::variable("REGBLAME_DB"); !named.empty())
    return {root, system::real_path(named)};
  if (const auto checkout = system::checkout_around(root))
    return {root, checkout->common_directory / "regblame/history.db"};
  return {root, database_without_git(root)};
}

}  // namespace

Project project_of_compile(const fs::path& directory, const std::vector<std::string>& arguments) {
  if (const std::string named = system::variable("REGBLAME_ROOT"); !named.empty())
    return project_at(system::real_path(named));
  const auto configured = configured_source(directory);
  if (configured) {
    if (const auto checkout = top_checkout(*configured, *configured)) return project_at(checkout->root);
  }
  const auto source = source_directory(directory, arguments);
  if (const auto checkout = top_checkout(source.value_or(directory), directory)) return project_at(checkout->root);
  if (configured) return project_at(root_without_git(*configured, std::nullopt));
  if (const auto checkout = top_checkout(directory, directory)) return project_at(checkout->root);
  return project_at(root_without_git(directory, source));
}

Project project_around(const fs::path& directory) {
  Project project = project_of_compile(directory, {});
  if (project.database != database_without_git(project.root) || !system::variable("REGBLAME_ROOT").empty())
    return project;
  for (fs::path at = project.root; at.has_relative_path(); at = at.parent_path()) {
    if (is_present(database_without_git(at))) return project_at(at);
    if (is_present(at / "regblame.toml")) break;
  }
  return project;
}

}  // namespace regblame::protocol
