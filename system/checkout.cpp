#include "system/checkout.hpp"

namespace regblame::system {
namespace {

std::string line_from(const std::string& text, std::size_t start) {
  return text.substr(start, text.find_first_of("\r\n", start) - start);
}

}  // namespace

std::optional<Checkout> checkout_at(const fs::path& directory) {
  fs::path git_directory = directory / ".git";
  const auto stamp = stamp_of(git_directory);
  if (!stamp) return std::nullopt;
  if (stamp->regular) {
    const std::string link = read_file(git_directory);
    constexpr std::string_view lead = "gitdir: ";
    if (!link.starts_with(lead)) return std::nullopt;
    git_directory = real_path(directory / line_from(link, lead.size()));
  }
  if (!is_present(git_directory / "HEAD")) return std::nullopt;
  const auto common = read_file_if_present(git_directory / "commondir");
  return Checkout{directory, git_directory, common ? real_path(git_directory / line_from(*common, 0)) : git_directory};
}

std::optional<Checkout> checkout_around(const fs::path& directory) {
  for (fs::path at = directory;; at = at.parent_path()) {
    if (auto checkout = checkout_at(at)) return checkout;
    if (!at.has_relative_path()) return std::nullopt;
  }
}

bool is_submodule(const Checkout& inner, const Checkout& outer) {
  if (path_within(inner.git_directory.native(), (outer.git_directory / "modules").native())) return true;
  const auto listed = read_file_if_present(outer.root / ".gitmodules");
  const auto path = path_within(inner.root.native(), outer.root.native());
  return listed && path && (*listed + "\n").find("path = " + *path + "\n") != std::string::npos;
}

bool belongs_to_checkout(const fs::path& file, const fs::path& root) {
  if (!path_within(file.native(), root.native())) return false;
  for (fs::path at = file; at != root && at.has_relative_path(); at = at.parent_path()) {
    if (is_present(at / "pyvenv.cfg") || is_present(at / "conda-meta")) return false;
  }
  return true;
}

std::optional<fs::path> build_tree_around(const fs::path& directory, const fs::path& root) {
  std::optional<fs::path> outermost;
  for (fs::path at = directory; at.has_relative_path(); at = at.parent_path()) {
    if (is_present(at / "CMakeCache.txt") || is_present(at / "build.ninja") || is_present(at / "meson-info")) {
      outermost = at;
    }
    if (at == root) break;
  }
  return outermost;
}

std::pair<std::string, std::string> build_of(const fs::path& output, const fs::path& root) {
  const auto tree = build_tree_around(output.parent_path(), root);
  if (!tree) return {".", ""};
  std::string name = tree->lexically_relative(root).string();
  // Ninja Multi-Config keeps objects in TARGET.dir/CONFIGURATION.
  fs::path above;
  for (const fs::path& part : output.lexically_relative(*tree)) {
    if (above.extension() == ".dir" && is_present(*tree / "CMakeFiles" / ("impl-" + part.string() + ".ninja")))
      name += ":" + part.string();
    above = part;
  }
  return {name, tree->string()};
}

std::string cmake_cache_entry(const fs::path& build_tree, const std::string& name) {
  const std::string cache = read_file_if_present(build_tree / "CMakeCache.txt").value_or("");
  const std::size_t entry = cache.find("\n" + name + ":");
  return entry == std::string::npos ? "" : line_from(cache, cache.find('=', entry) + 1);
}

}  // namespace regblame::system
