#include "output/page/forge.hpp"

#include <algorithm>

namespace regblame::output {

Forge forge_of(std::string_view remote) {
  const std::size_t scheme = remote.find("://");
  const bool is_web = remote.starts_with("http");
  const std::string protocol = remote.starts_with("http://") ? "http://" : "https://";
  if (scheme != std::string_view::npos) remote.remove_prefix(scheme + 3);
  remote.remove_prefix(remote.substr(0, remote.find('/')).rfind('@') + 1);
  const std::size_t end_of_host = remote.find(scheme == std::string_view::npos ? ':' : '/');
  if (end_of_host == std::string_view::npos) return {};
  std::string host = lowercase(remote.substr(0, end_of_host));
  if (!is_web) host.resize(std::min(host.find(':'), host.size()));  // the port is that of ssh
  if (host == "www.github.com" || host == "ssh.github.com") host = "github.com";
  std::string path = join(split(remote.substr(end_of_host + 1), "/"), "/");
  if (path.ends_with(".git")) path.resize(path.size() - 4);

  const std::string home = protocol + host + "/" + path;
  const auto is_plain = [](char c) { return is_word_character(c) || contains("-.:/~", {&c, 1}); };
  if (!std::ranges::all_of(home, is_plain)) return {};
  if (host == "github.com") return {home + "/commit/", home + "/blob/", "#L"};
  if (host.starts_with("gitlab.")) return {home + "/-/commit/", home + "/-/blob/", "#L"};
  if (host == "codeberg.org") return {home + "/commit/", home + "/src/commit/", "#L"};
  if (host == "bitbucket.org") return {home + "/commits/", home + "/src/", "#lines-"};
  return {};
}

}  // namespace regblame::output
