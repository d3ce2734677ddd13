#include "daemon/build_config_scanner.hpp"

#include <algorithm>

namespace regblame::daemon {

void BuildConfigScanner::refresh() {
  files_.refresh_tracked();
  if (generation_ == files_.generation()) return;
  generation_ = files_.generation();
  untracked_.forget();
  flag_file_paths_.reset();
  build_config_.began_at = 0;
  code_.began_at = 0;
}

const BuildConfigScan& BuildConfigScanner::scan(const Strings& globs, Blobs* blobs) {
  refresh();
  const Blobs& tracked = files_.tracked();
  BuildConfigScan scan{};
  scan.began_at = system::now();
  scan.globs = globs;
  scan.state.build_config = no_build_config;
  if (!flag_file_paths_ || flag_file_paths_->first != globs) {
    Strings& paths = flag_file_paths_.emplace(globs, Strings{}).second;
    for (const auto& [path, id] : tracked) {
      if (may_hold_flags(path) || is_extra_build_file(path, globs) || is_missing_submodule(path)) paths.push_back(path);
    }
  }
  const auto count = [&](const std::string& path, const std::string& id, Entry* entry) {
    if (blobs != nullptr) blobs->emplace(path, id);
    if (is_missing_submodule(path)) return;
    const system::FileStamp stamp = entry != nullptr ? entry->second.stamp : system::FileStamp{};
    const auto is_newer = [&](const system::FileStamp& newest) {
      return changed_since(stamp, std::max<std::int64_t>(newest.changed_at, 1));
    };
    const bool is_extra = is_extra_build_file(path, globs);
    if (!is_extra || may_hold_flags(path)) scan.state.build_config += file_digest(path, id);
    if (is_newer(scan.newest)) scan.newest = stamp;
    if (is_shell_script(path)) scan.shell_scripts.emplace(path, id);
    if (!is_extra && !is_build_file(path)) return;
    scan.state.build_files += file_digest(path, id);
    scan.state.build_code += entry != nullptr ? files_.code_of(*entry) : file_digest(path, id);
    if (is_newer(scan.newest_build_file)) scan.newest_build_file = stamp;
  };
  const auto count_all = [&](const Strings& paths) {
    WorkingFiles::Files present;
    for (const std::string& path : paths) {
      if (Entry* const entry = is_missing_submodule(path) ? nullptr : files_.look_at(path)) {
        present.push_back(entry);
      } else if (const auto left_out = tracked.find(path); left_out != tracked.end() && !left_out->second.empty()) {
        count(path, left_out->second, nullptr);
      }
    }
    files_.hash(present);
    for (Entry* const entry : present) count(entry->first, entry->second.blob, entry);
  };
  count_all(flag_file_paths_->second);
  if (files_.has_git()) scan.untracked = untracked_.find(globs, scan.state.build_config);
  count_all(scan.untracked);
  return build_config_ = std::move(scan);
}

const BuildConfigScan& BuildConfigScanner::scan_since(const Strings& globs, std::int64_t since) {
  refresh();
  const bool is_recent = since > 0 && build_config_.began_at > since && build_config_.globs == globs;
  return is_recent ? build_config_ : scan(globs, nullptr);
}

BuildConfigScanner::CodeScan BuildConfigScanner::scan_code() {
  CodeScan scan{.began_at = system::now(), .sum = {}, .newest = {}};
  WorkingFiles::Files present;
  for (const auto& [path, id_if_left_out] : files_.tracked()) {
    if (!is_code(path)) continue;
    if (Entry* const entry = files_.look_at(path)) {
      present.push_back(entry);
    } else {
      scan.sum += file_digest(path, id_if_left_out);
    }
  }
  files_.hash(present);
  for (const Entry* const entry : present) {
    scan.sum += file_digest(entry->first, entry->second.blob);
    if (changed_since(entry->second.stamp, std::max<std::int64_t>(scan.newest.changed_at, 1)))
      scan.newest = entry->second.stamp;
  }
  return scan;
}

Digest BuildConfigScanner::code_since(std::int64_t since) {
  refresh();
  if (since == 0 || code_.began_at <= since) code_ = scan_code();
  return changed_since(code_.newest, since) ? unmatchable : code_.sum;
}

TextList BuildConfigScanner::scripts_naming(const Strings& words) {
  if (build_config_.shell_scripts.empty()) return {};
  const auto [known, is_new] =
      scripts_naming_.try_emplace(Digest(build_config_.state.build_config) += TextList(words).digest());
  if (!is_new) return known->second;
  Strings entries;
  for (const auto& [path, id] : build_config_.shell_scripts) {
    const std::string text = system::read_regular_file(root_ / path).value_or("");
    const auto names_one = [&](std::string_view line) {
      return std::ranges::any_of(words, [&](const std::string& word) { return contains(line, word); });
    };
    if (std::ranges::any_of(effective_lines(text), names_one))
      entries.push_back(generated_entry(file_digest(path, id), path));
  }
  return known->second = TextList(std::move(entries));
}

}  // namespace regblame::daemon
