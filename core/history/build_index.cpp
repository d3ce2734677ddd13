#include "core/history/build_index.hpp"

#include <algorithm>

namespace regblame::core {
namespace {

/// Two outputs are two units only if they were compiled from the same state with different flags.
void find_siblings(SourceIndex& source) {
  const auto other_output = [&](const Measurement* m) { return m->output != source.all.front()->output; };
  if (std::ranges::none_of(source.all, other_output)) return;
  // Other flags can mean other headers, and so another digest for the same state. Then the same HEAD has to do.
  std::map<std::pair<Digest, std::string>, std::map<std::string, const Measurement*>> states;
  for (const Measurement* m : source.all) {
    if (!m->problem.empty() && m->stage == Stage::final) continue;
    states[{m->build_files, to_hex(m->content)}].emplace(m->output, m);
    states[{m->build_files, "at " + m->head}].emplace(m->output, m);
  }
  for (const auto& [state, by_output] : states) {
    for (const auto& [output, one] : by_output) {
      for (const auto& [sibling, other] : by_output) {
        if (one->flags == other->flags || (one->inputs == other->inputs && one->content != other->content)) continue;
        source.siblings[output][sibling].insert(state.first);
      }
    }
  }
}

}  // namespace

BuildIndex::BuildIndex(std::string build, const MeasurementList& measurements, const std::vector<Listing>& listings,
                       Strings build_file_globs)
    : build_(std::move(build)), build_file_globs_(std::move(build_file_globs)) {
  std::set<std::tuple<std::string_view, Digest, std::string_view>> settings;
  const bool any_to_borrow =
      std::ranges::any_of(measurements, [&](const auto& m) { return m->imported && m->build != build_; });
  for (const auto& m : measurements) {
    if (m->build != build_) continue;
    kept_.push_back(m);
    if (any_to_borrow) settings.emplace(m->source, m->flags.digest(), m->toolchain);
  }
  for (const auto& m : measurements) {
    if (m->imported && m->build != build_ && settings.contains({m->source, m->flags.digest(), m->toolchain}))
      kept_.push_back(m);
  }
  std::ranges::stable_sort(kept_, std::greater(), [](const auto& m) { return m->time; });
  for (const auto& m : kept_) add(*m);
  for (const Listing& listing : listings) {
    if (listing.build != build_) continue;
    SourceIndex& source = sources_[source_number(listing.source)];
    source.listings.emplace(listing.build_files, listing);
    if (listing.live) source.seen_flags.emplace(listing.build_files, listing.flags, false);
    listed_.insert(listing.build_files);
  }
  for (SourceIndex& source : sources_) find_siblings(source);
}

std::size_t BuildIndex::source_number(const std::string& path) {
  std::optional<std::size_t>& number = paths_[path].source;
  if (number) return *number;
  sources_.emplace_back().path = path;
  return number.emplace(sources_.size() - 1);
}

void BuildIndex::add(const Measurement& m) {
  const std::size_t number = source_number(m.source);
  SourceIndex& source = sources_[number];
  source.all.push_back(&m);
  if (m.pinned) {
    source.pinned[m.head].push_back(&m);
    pinned_sources_.emplace(m.head, number);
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
}

}  // namespace regblame::core
