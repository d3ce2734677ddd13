#include "replay/trial_cache.hpp"

#include "protocol/codec.hpp"

namespace regblame::replay {

std::vector<std::shared_ptr<const Trial>>& TrialCache::loaded(const Digest& key) {
  const auto [entry, is_new] = trials_.try_emplace(key);
  if (!is_new || directory_.empty()) return entry->second;
  std::error_code absent;
  for (const fs::directory_entry& file : fs::directory_iterator(directory_ / to_hex(key), absent)) {
    const std::string bytes = system::read_file_if_present(file.path()).value_or("");
    const bool is_whole = to_hex(digest_of(bytes)) == file.path().filename();
    if (is_whole) entry->second.push_back(std::make_shared<const Trial>(protocol::decode<Trial>(bytes)));
  }
  return entry->second;
}

void TrialCache::write(const fs::path& name, const std::string& bytes) const {
  try {
    system::replace_file(directory_ / name, bytes);
  } catch (const std::system_error&) {
    return;  // a read-only repository can be bisected too
  }
}

std::vector<std::shared_ptr<const Trial>> TrialCache::trials(const Digest& key) {
  const std::scoped_lock lock(mutex_);
  return loaded(key);
}

void TrialCache::add(const Digest& key, const Trial& trial) {
  const std::scoped_lock lock(mutex_);
  loaded(key).push_back(std::make_shared<const Trial>(trial));
  if (directory_.empty()) return;
  const std::string bytes = protocol::encode(trial);
  write(fs::path(to_hex(key)) / to_hex(digest_of(bytes)), bytes);
}

std::optional<std::string> TrialCache::failure(const Digest& key) {
  const std::scoped_lock lock(mutex_);
  if (failures_.contains(key)) return failures_.at(key);
  if (directory_.empty()) return std::nullopt;
  const std::string errors = system::read_regular_file(directory_ / "failed" / to_hex(key)).value_or("");
  return errors.empty() ? std::nullopt : std::optional(errors);
}

void TrialCache::add_failure(const Digest& key, const std::string& errors, bool is_lasting) {
  const std::scoped_lock lock(mutex_);
  failures_[key] = errors;
  if (is_lasting && !directory_.empty()) write(fs::path("failed") / to_hex(key), errors);
}

}  // namespace regblame::replay
