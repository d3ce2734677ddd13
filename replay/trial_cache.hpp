#pragma once
// What recompiles gave, by Compiler::key(). Safe for several threads.

#include <map>
#include <mutex>

#include "model/trial.hpp"
#include "system/files.hpp"

namespace regblame::replay {

class TrialCache {
 public:
  /// With no directory, nothing outlasts this object.
  explicit TrialCache(fs::path directory) : directory_(std::move(directory)) {}

  /// Those that compiled. Each says which files it is valid for.
  std::vector<std::shared_ptr<const Trial>> trials(const Digest& key);
  void add(const Digest& key, const Trial& trial);

  /// A failed compile lists no inputs, so `key` must cover its whole version.
  std::optional<std::string> failure(const Digest& key);
  /// Only one that `is_lasting` is kept for later commands.
  void add_failure(const Digest& key, const std::string& errors, bool is_lasting);

 private:
  std::vector<std::shared_ptr<const Trial>>& loaded(const Digest& key);
  void write(const fs::path& name, const std::string& bytes) const;

  fs::path directory_;
  std::mutex mutex_;
  std::map<Digest, std::vector<std::shared_ptr<const Trial>>> trials_;
  std::map<Digest, std::string> failures_;
};

}  // namespace regblame::replay
