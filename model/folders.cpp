#include "model/folders.hpp"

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

bool is_system_folder(const std::string& folder, const Folders& folders, bool toolkit_is_conda) {
  const auto lies_in = [](const std::string& path, const std::string& top) {
    return !top.empty() && (path + "/").starts_with(top + "/");
  };
  if (lies_in(folder, folders.toolkit) && !lies_in(folders.root, folders.toolkit) && folders.toolkit != "/usr") {
    const bool is_package = contains(folder.substr(folders.toolkit.size()), "/site-packages/") ||
                            (toolkit_is_conda && lies_in(folder, folders.toolkit + "/include"));
    return !is_package;
  }
  if (lies_in(folder, folders.root) || lies_in(folder, folders.build_tree)) return false;
  if (folder == "/usr/include" || lies_in(folder, "/usr/lib/gcc") || lies_in(folder, "/usr/lib64/gcc") ||
      folder.starts_with("/usr/lib/llvm-"))
    return true;
  if (!lies_in(folder, "/usr/include")) return false;
  const std::string top = split(folder, "/").at(2);
  const Strings of_libc{"c++", "bits", "sys", "gnu", "linux", "asm", "asm-generic", "net", "netinet", "arpa", "crt"};
  return contains(top, "-linux-gnu") || std::ranges::count(of_libc, top) > 0;
}

std::string replace_folder(std::string_view text, std::string_view folder, std::string_view replacement) {
  std::string result;
  std::size_t copied = 0;
  for (std::size_t at = 0; folder.size() > 1 && (at = text.find(folder, at)) != std::string_view::npos;
       at += folder.size()) {
    const std::string_view next = text.substr(at + folder.size(), 1);
    if (!starts_path(text, at) || !(next == "/" || contains(",\"'\\", next))) continue;
    result.append(text.substr(copied, at - copied)).append(replacement);
    copied = at + folder.size();
  }
  return result.append(text.substr(copied));
}

Strings portable_flags(const Strings& flags, const Folders& folders) {
  Strings portable;
  for (std::string flag : flags) {
    if (folders.build_tree != folders.root) flag = replace_folder(flag, folders.build_tree, "<build>");
    flag = replace_folder(flag, folders.root, ".");
    flag = replace_folder(flag, folders.toolkit, "<toolkit>");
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

}  // namespace regblame::inline model
