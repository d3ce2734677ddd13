#include "daemon/path_resolver.hpp"

namespace regblame::daemon {
namespace {

constexpr std::int64_t second = 1'000'000'000;
constexpr int most_links = 40;

}  // namespace

bool changed_since(const system::FileStamp& stamp, std::int64_t time) {
  return time > 0 && stamp.changed_at > time && stamp.changed_at <= system::now();
}

bool is_settled(const system::FileStamp& stamp) {
  const std::int64_t tick = stamp.changed_at % second == 0 ? 2 * second : second / 50;
  return std::abs(system::now() - stamp.changed_at) > tick;
}

const ResolvedPath& PathResolver::directory(const std::string& spelt, int depth) {
  if (const auto known = directories_.find(spelt); known != directories_.end()) return known->second;
  const std::size_t slash = spelt.rfind('/');
  if (slash == std::string::npos) return directories_[spelt];
  ResolvedPath found =
      entry(directory(spelt.substr(0, slash), depth), std::string_view(spelt).substr(slash + 1), depth);
  return directories_[spelt] = std::move(found);
}

ResolvedPath PathResolver::entry(const ResolvedPath& parent, std::string_view name, int depth) {
  if (name.empty() || name == ".") return parent;
  ResolvedPath found{.links = parent.links, .rerouted = parent.rerouted};
  if (name == "..") {
    found.real = parent.real.substr(0, parent.real.rfind('/'));
  } else {
    found.real.append(parent.real).append("/").append(name);
  }
  found.stamp = system::own_stamp_of(found.real.c_str());
  if (!found.stamp) return found;
  const bool is_fresh = changed_since(*found.stamp, started_at_);
  if (!found.stamp->link) {
    // A directory changes with each output that is written in it. One that was renamed changed with its parent.
    const bool parent_was_written = parent.stamp && !parent.stamp->renamed && changed_since(*parent.stamp, started_at_);
    found.rerouted = found.rerouted || (is_fresh && found.stamp->renamed && parent_was_written && name != "..");
    return found;
  }
  std::error_code gone;
  const fs::path target = fs::path(parent.real + "/") / fs::read_symlink(found.real, gone);
  if (gone || depth == most_links) return {.real = found.real};
  ResolvedPath behind = directory(target.native(), depth + 1);
  behind.links.push_back(found.real);
  behind.links.insert(behind.links.end(), found.links.begin(), found.links.end());
  behind.rerouted = behind.rerouted || found.rerouted || is_fresh;
  return behind;
}

}  // namespace regblame::daemon
