#include "analysis/history/build_index.hpp"

#include <algorithm>

namespace regblame::analysis {
namespace {

/// Two outputs are two units only if they were compiled from the same state with different flags.
void find_siblings(SourceIndex& source) {
  const auto other_output = [&](const Measurement* m) { return m->output != source.all.front()->output; };
  if (std::ranges::none_of(source.all, other_output)) return;
  // Other flags can mean other headers, and so another digest for the same state. Then the same HEAD has to do.
  std::map<std::pair<Digest, std::string>, std::map<std::string, const Measurement*>> revisions;
  for (const Measurement* m : source.all) {
    if (!m->problem.empty() && m->stage == Stage::final) continue;
    const std::string builder = m->checkout + '\0' + m->build + '\0';
    revisions[{m->build_files, builder + to_hex(m->content)}].emplace(m->output, m);
    revisions[{m->build_files, builder + "at " + m->head}].emplace(m->output, m);
  }
  for (const auto& [state, by_output] : revisions) {
    for (const auto& [output, one] : by_output) {
      for (const auto& [sibling, other] : by_output) {
        if (one->flags == other->flags || (one->inputs == other->inputs && one->content != other->content)) continue;
        source.siblings[output][sibling].insert(state.first);
      }
    }
  }
}

void find_reproduced_build_configs(SourceIndex& source) {
  for (const Measurement* m : source.all) {
    const auto own =
        m->in_scratch && m->build_config ? source.own_flags.find(*m->build_config) : source.own_flags.end();
    const auto is_alike = [&](const Measurement* other) { return same_flags_and_toolchain(*m, *other); };
    if (own != source.own_flags.end() && std::ranges::any_of(own->second, is_alike))
      source.reproduced_build_configs.insert(own->first);
  }
}

}  // namespace

BuildIndex::BuildIndex(Scope scope, const MeasurementList& measurements, const std::vector<BuildEntry>& build_entries)
    : scope_(std::move(scope)) {
  std::ranges::sort(scope_.earlier_directories);
  std::ranges::copy_if(measurements, std::back_inserter(kept_), [&](const auto& m) { return is_in_build(m->build); });
  if (kept_.size() < measurements.size()) borrow(measurements);
  std::ranges::stable_sort(kept_, std::greater(), [](const auto& m) { return m->time; });
  if (!scope_.architectures.empty()) drop_other_architectures();
  number_sources(build_entries);
  for (const auto& m : kept_) add(*m);
  for (const BuildEntry& build_entry : build_entries) {
    if (is_in_build(build_entry.build)) add(build_entry);
  }
  for (SourceIndex& source : sources_) {
    find_siblings(source);
    find_reproduced_build_configs(source);
  }
}

bool BuildIndex::is_in_build(const std::string& build) const {
  return build == scope_.build || std::ranges::binary_search(scope_.earlier_directories, build);
}

bool BuildIndex::is_own(const Measurement& m) const {
  if (m.imported || m.origin == Origin::replayed || m.origin == Origin::logged) return false;
  return (m.checkout == scope_.checkout || m.checkout.empty()) && is_in_build(m.build);
}

void BuildIndex::borrow(const MeasurementList& measurements) {
  using CommonOptions = std::tuple<std::string_view, Digest, std::string_view>;
  std::map<CommonOptions, const Measurement*> newest;
  for (const auto& m : kept_) {
    const Measurement*& known = newest[{m->source, m->flags.digest(), m->toolchain}];
    if (known == nullptr || known->time < m->time) known = m.get();
  }
  for (const auto& m : measurements) {
    const auto alike = newest.find({m->source, m->flags.digest(), m->toolchain});
    if (is_in_build(m->build) || alike == newest.end() || m->origin == Origin::logged) continue;
    if (m->output == alike->second->output) {
      kept_.push_back(m);
      continue;
    }
    // It is used for the output that has its flags here.
    auto renamed = std::make_shared<Measurement>(*m);
    renamed->output = alike->second->output;
    kept_.push_back(std::move(renamed));
  }
}

/// A compile for other architectures says nothing about these, unless the build files have since dropped them for good.
void BuildIndex::drop_other_architectures() {
  const auto is_wanted = [&](const Measurement& m) {
    const Strings& built = m.architectures.items();
    return std::ranges::find_first_of(built, scope_.architectures) != built.end();
  };
  struct Wanted {
    std::int64_t newest = 0;
    std::set<Digest> build_files;
  };
  std::map<std::string, Wanted> by_source;
  for (const auto& m : kept_) {
    if (!is_wanted(*m)) continue;
    Wanted& wanted = by_source[m->source];
    wanted.newest = std::max(wanted.newest, m->time);
    wanted.build_files.insert(m->build_files);
  }
  std::erase_if(kept_, [&](const auto& m) {
    const auto wanted = by_source.find(m->source);
    if (m->architectures.items().empty() || is_wanted(*m) || wanted == by_source.end()) return false;
    return m->time < wanted->second.newest || wanted->second.build_files.contains(m->build_files);
  });
}

std::vector<Strings> BuildIndex::architecture_groups() const {
  std::set<Digest> lists;
  std::map<std::string, Digest> memberships;
  for (const auto& m : kept_) {
    if (!lists.insert(m->architectures.digest()).second) continue;
    for (const std::string& arch : m->architectures.items()) memberships[arch] += m->architectures.digest();
  }
  std::map<Digest, Strings> by_membership;
  for (const auto& [arch, membership] : memberships) by_membership[membership].push_back(arch);
  std::vector<Strings> groups;
  for (auto& [membership, group] : by_membership) groups.push_back(std::move(group));
  std::ranges::sort(groups);
  return groups;
}

const std::set<std::size_t>& BuildIndex::sources_under(const Digest& build_config) const {
  static const std::set<std::size_t> none;
  const auto found = sources_by_build_config_.find(build_config);
  return found == sources_by_build_config_.end() ? none : found->second;
}

/// By path, so that no answer depends on the order in which a parallel build happened to finish.
void BuildIndex::number_sources(const std::vector<BuildEntry>& build_entries) {
  std::set<std::string> paths;
  for (const auto& m : kept_) paths.insert(m->source);
  for (const BuildEntry& build_entry : build_entries) {
    if (is_in_build(build_entry.build)) paths.insert(build_entry.source);
  }
  for (const std::string& path : paths) {
    paths_[path].source = sources_.size();
    sources_.emplace_back().path = path;
  }
}

void BuildIndex::add(const Measurement& m) {
  const std::size_t number = paths_[m.source].source.value();
  SourceIndex& source = sources_[number];
  source.all.push_back(&m);
  if (m.commit_only) {
    source.commit_only[m.head].push_back(&m);
    commit_only_sources_.emplace(m.head, number);
    return;
  }
  const auto [list, is_new] = list_numbers_.emplace(m.inputs.digest(), list_users_.size());
  if (is_new) {
    list_users_.emplace_back();
    for (const std::string& path : m.inputs.items()) paths_[path].lists.push_back(list->second);
  }
  if (!source.by_content.contains(list->second)) {
    list_users_[list->second].push_back(number);
    source.in_tree = source.in_tree || std::ranges::binary_search(m.inputs.items(), m.source);
  }
  source.by_content[list->second][m.content].push_back(&m);
  source.seen_flags.emplace(m.build_files, m.flags.digest(), m.origin == Origin::replayed);
  for (const std::string& entry : m.build_scripts.items()) build_scripts_.emplace(generated_path(entry));
  if (m.build_config) sources_by_build_config_[*m.build_config].insert(number);
  if (m.build_config && m.origin != Origin::replayed)
    source.seen_build_configs.emplace(*m.build_config, outcome_of_build_config(m));
  if (!is_own(m)) return;
  has_own_ = true;
  source.own.push_back(&m);
  if (!m.build_config) return;
  Measurements& used = source.own_flags[*m.build_config];
  if (std::ranges::none_of(used, [&](const Measurement* other) { return same_flags_and_toolchain(m, *other); }))
    used.push_back(&m);
}

void BuildIndex::add(const BuildEntry& build_entry) {
  const std::size_t number = paths_[build_entry.source].source.value();
  SourceIndex& source = sources_[number];
  source.build_entries.emplace(build_entry.build_files, build_entry);
  if (build_entry.live) {
    source.seen_flags.emplace(build_entry.build_files, build_entry.flags, false);
    source.seen_build_configs.emplace(build_entry.build_files, build_entry.flags);
  }
  listed_.insert(build_entry.build_files);
  if (build_entry.checkout == scope_.checkout) listed_here_.insert(build_entry.build_files);
}

}  // namespace regblame::analysis
