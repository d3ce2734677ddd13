#include "daemon/launch_sites.hpp"

#include <algorithm>

namespace regblame::daemon {
namespace {

constexpr std::size_t largest_source = 8 << 20;
constexpr std::size_t most_bytes_kept = 24 << 20;
constexpr std::size_t most_units_kept = 4096;
/// A unit with more uses a large library, whose headers are not read.
constexpr std::size_t most_outside_headers = 64;

bool is_on_disk(const std::string& entry, Workspace& workspace) {
  const std::string path(generated_path(entry));
  const auto content = workspace.content(path);
  return content && generated_entry(*content, path) == entry;
}

void add_generated(analysis::UnitSources& unit, const Measurement& m, Workspace& workspace) {
  const Strings& entries = m.generated.items();
  const auto lies_outside = [](const std::string& entry) { return is_outside(generated_path(entry)); };
  const bool skips_outside =
      static_cast<std::size_t>(std::ranges::count_if(entries, lies_outside)) > most_outside_headers;
  unit.is_whole = !skips_outside;
  for (const std::string& entry : entries) {
    if (skips_outside && lies_outside(entry)) continue;
    const std::string path(generated_path(entry));
    const bool is_small = system::stamp_of(workspace.root() / path).value_or(system::FileStamp{}).size <=
                          static_cast<std::int64_t>(largest_source);
    if (is_small && is_on_disk(entry, workspace)) {
      unit.files[path] =
          std::make_shared<const analysis::SourceFile>(system::read_regular_file(workspace.root() / path).value_or(""));
    } else {
      unit.is_whole = false;
    }
  }
}

}  // namespace

std::optional<analysis::UnitSources> LaunchSites::sources_of(const Question& question, Workspace& workspace) {
  const Measurement& m = question.measurement;
  const Blobs blobs = question.blobs();
  Digest content;
  std::vector<system::TreeEntry> missing;
  if (bytes_ > most_bytes_kept) {
    files_.clear();
    bytes_ = 0;
  }
  for (const std::string& path : m.inputs.items()) {
    const auto blob = blobs.find(path);
    if (blob == blobs.end()) return std::nullopt;
    content += file_digest(path, blob->second);
    if (!files_.contains(blob->second + path)) missing.push_back({.path = path, .id = blob->second});
  }
  if (content != m.content) return std::nullopt;

  Strings texts = question.is_on_disk ? Strings{} : workspace.git().blobs(missing, largest_source);
  for (std::size_t at = 0; at < missing.size(); ++at) {
    std::string text = question.is_on_disk ? system::read_regular_file(workspace.root() / missing[at].path).value_or("")
                                           : std::move(texts[at]);
    if (text.size() > largest_source) text.clear();
    bytes_ += text.size();
    files_[missing[at].id + missing[at].path] = std::make_shared<const analysis::SourceFile>(std::move(text));
  }
  analysis::UnitSources unit{.source = m.source, .files = {}, .flags = m.flags.items()};
  for (const std::string& path : m.inputs.items()) unit.files[path] = files_.at(blobs.at(path) + path);
  add_generated(unit, m, workspace);
  return unit;
}

std::shared_ptr<const LaunchSites::Findings> LaunchSites::read(const Question& question, Workspace& workspace) {
  const Measurement& m = question.measurement;
  // Generated files are read from the checkout that asks, which may have them now and not another time.
  Strings parts{m.source, to_hex(m.content), to_hex(outcome_of_build_config(m)), std::to_string(m.kernel_set)};
  std::ranges::copy_if(m.generated.items(), std::back_inserter(parts), [&](const std::string& entry) {
    return !is_outside(generated_path(entry)) && is_on_disk(entry, workspace);
  });
  const Digest key = TextList(std::move(parts)).digest();
  const std::scoped_lock lock(mutex_);
  if (const auto known = known_.find(key); known != known_.end()) return known->second;
  const std::optional<analysis::UnitSources> unit =
      m.inputs.items().empty() ? std::nullopt : sources_of(question, workspace);
  if (!unit) return std::make_shared<const Findings>();
  if (known_.size() > most_units_kept) known_.clear();
  return known_[key] = std::make_shared<const Findings>(analysis::read_sources(*unit, question.kernels()));
}

}  // namespace regblame::daemon
