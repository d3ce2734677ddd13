#include "model/directories.hpp"

#include <algorithm>

namespace regblame::inline model {
namespace {

constexpr std::string_view path_delimiters = "=,\"' \\";

bool starts_path(std::string_view text, std::size_t at) {
  return at == 0 || contains(path_delimiters, text.substr(at - 1, 1)) || (at >= 2 && text.substr(at - 2, 2) == "-I");
}

/// "/opt/eigen-3.4/include" becomes "<outside>/eigen-3.4/include": enough to see that a version changed.
std::string without_absolute_paths(std::string_view flag) {
  std::string portable;
  for (std::size_t at = 0; at < flag.size();) {
    if (flag[at] != '/' || !starts_path(flag, at) || at + 1 == flag.size() || flag[at + 1] == ' ') {
      portable += flag[at++];
      continue;
    }
    const std::size_t end = std::min(flag.find_first_of(",\"'", at), flag.size());
    portable += portable_path(std::string(flag.substr(at, end - at)));
    at = end;
  }
  return portable;
}

}  // namespace

bool is_system_directory(const std::string& directory, const Directories& directories, bool toolkit_is_conda) {
  const auto lies_in = [](const std::string& path, const std::string& top) {
    return !top.empty() && (path + "/").starts_with(top + "/");
  };
  if (lies_in(directory, directories.toolkit) && !lies_in(directories.root, directories.toolkit) &&
      directories.toolkit != "/usr") {
    const bool is_package = contains(directory.substr(directories.toolkit.size()), "/site-packages/") ||
                            (toolkit_is_conda && lies_in(directory, directories.toolkit + "/include"));
    return !is_package;
  }
  if (lies_in(directory, directories.root) || lies_in(directory, directories.build_tree)) return false;
  if (directory == "/usr/include" || lies_in(directory, "/usr/lib/gcc") || lies_in(directory, "/usr/lib64/gcc") ||
      directory.starts_with("/usr/lib/llvm-"))
    return true;
  if (!lies_in(directory, "/usr/include")) return false;
  const std::string top = split(directory, "/").at(2);
  const Strings of_libc{"c++", "bits", "sys", "gnu", "linux", "asm", "asm-generic", "net", "netinet", "arpa", "crt"};
  return contains(top, "-linux-gnu") || std::ranges::count(of_libc, top) > 0;
}

std::string replace_directory(std::string_view text, std::string_view directory, std::string_view replacement) {
  std::string result;
  std::size_t copied = 0;
  for (std::size_t at = 0; directory.size() > 1 && (at = text.find(directory, at)) != std::string_view::npos;
       at += directory.size()) {
    const std::string_view next = text.substr(at + directory.size(), 1);
    if (!starts_path(text, at) || !(next == "/" || contains(",\"'\\", next))) continue;
    result.append(text.substr(copied, at - copied)).append(replacement);
    copied = at + directory.size();
  }
  return result.append(text.substr(copied));
}

Strings portable_flags(const Strings& flags, const Directories& directories) {
  Strings portable;
  for (std::string flag : flags) {
    if (directories.build_tree != directories.root) flag = replace_directory(flag, directories.build_tree, "<build>");
    flag = replace_directory(flag, directories.root, ".");
    flag = replace_directory(flag, directories.toolkit, "<toolkit>");
    portable.push_back(without_absolute_paths(flag));
  }
  return portable;
}

std::string portable_path(const std::string& path) {
  if (!path.starts_with('/')) return path;
  Strings parts = split(path, "/");
  if (parts.size() > 2) parts.erase(parts.begin(), parts.end() - 2);
  return "<outside>/" + join(parts, "/");
}

}  // namespace regblame::model
