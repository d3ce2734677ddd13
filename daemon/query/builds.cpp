#include "daemon/query/builds.hpp"

#include <algorithm>

namespace regblame::daemon {
namespace {

analysis::MeasurementList with_outputs_by_name(analysis::MeasurementList measurements) {
  std::map<Strings, std::set<std::string>> paths;
  const auto key_of = [](const Measurement& m) {
    return Strings{m.checkout, m.build, m.source, std::string(file_name(m.output))};
  };
  for (const auto& m : measurements) {
    if (m->output.starts_with('/')) paths[key_of(*m)].insert(m->output);
  }
  for (auto& [key, outputs] : paths) {
    std::erase_if(outputs, [](const fs::path& output) { return !system::is_present(output.parent_path()); });
  }
  for (auto& m : measurements) {
    if (!is_outside(m->output) || m->output == m->source) continue;
    const std::set<std::string>& existing = paths[key_of(*m)];
    if (existing.size() > 1 && existing.contains(m->output)) continue;
    auto renamed = std::make_shared<Measurement>(*m);
    renamed->output = file_name(m->output);
    m = std::move(renamed);
  }
  return measurements;
}

/// As "build.x7Kq2a" and "build.Pm30dd" do.
bool differ_in_a_random_part(const std::string& one, const std::string& other) {
  constexpr std::ptrdiff_t shortest_part = 4;
  if (one.size() != other.size()) return false;
  const auto first = std::ranges::mismatch(one, other).in1;
  const auto end = std::mismatch(one.rbegin(), one.rend(), other.rbegin()).first.base();
  const bool is_whole_name = first == one.begin() && end == one.end();
  return end - first >= shortest_part && !is_whole_name && std::all_of(first, end, is_word_character);
}

}  // namespace

Builds::Builds(std::shared_ptr<const Contents> contents)
    : contents_(std::move(contents)), measurements_(with_outputs_by_name(contents_->measurements)) {
  for (const auto& m : measurements_) {
    Build& build = builds_[m->build];
    build.first = std::min(build.first, m->time);
    build.last = std::max(build.last, m->time);
    if (m->imported || m->origin == Origin::replayed) continue;
    std::int64_t& last = build.last_by_checkout[m->checkout];
    last = std::max(last, m->time);
    if (build.recipe == 0) build.recipe = m->recipe;
  }
  for (const BuildEntry& build_entry : contents_->build_entries) {
    Build& build = builds_[build_entry.build];
    if (build.last_by_checkout.empty()) build.last = std::max(build.last, build_entry.time);
  }
}

Strings Builds::names(const std::string& checkout) const {
  std::vector<std::tuple<std::int64_t, std::int64_t, std::int64_t, std::string>> ranked;
  for (const auto& [name, build] : builds_) {
    std::int64_t here = -1;
    std::int64_t on_this_machine = -1;
    for (const auto& [root, time] : build.last_by_checkout) {
      if (root == checkout || root.empty()) here = std::max(here, time);
      on_this_machine = std::max(on_this_machine, time);
    }
    ranked.emplace_back(here, on_this_machine, build.last, name);
  }
  std::ranges::sort(ranked, std::greater());
  Strings found;
  for (const auto& row : ranked) found.push_back(std::get<std::string>(row));
  return found;
}

Strings Builds::earlier_directories(const std::string& build, const fs::path& root, QueryStore& query_store) const {
  const auto latest = builds_.find(build);
  if (latest == builds_.end()) return {};
  // REGBLAME_BUILD gives names that were never a directory's.
  const auto was_a_directory = [&](const std::string& name, const Build& earlier) {
    const auto recipe = query_store.reader().recipe(earlier.recipe);
    return recipe && recipe->directories.build_tree.ends_with("/" + name);
  };
  Strings found;
  for (const auto& [name, earlier] : builds_) {
    if (name == build || earlier.last >= latest->second.first) continue;
    const bool both_outside = name.starts_with("../") && build.starts_with("../");
    if (!both_outside && !(differ_in_a_random_part(name, build) && was_a_directory(name, earlier))) continue;
    if (!system::is_present(root / name.substr(0, name.rfind(':')))) found.push_back(name);
  }
  return found;
}

}  // namespace regblame::daemon
