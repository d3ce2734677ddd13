#include "replay/trials.hpp"

#include "protocol/codec.hpp"

namespace regblame::replay {

std::list<core::Trial>& Trials::known(const fs::path& folder) {
  const auto [entry, is_new] = known_.try_emplace(folder);
  std::error_code absent;
  for (const fs::directory_entry& file : is_new ? fs::directory_iterator(folder, absent) : fs::directory_iterator()) {
    const std::string bytes = system::read_file_if_present(file.path()).value_or("");
    if (core::to_hex(core::digest_of(bytes)) == file.path().filename())
      entry->second.push_back(protocol::decode<core::Trial>(bytes));
  }
  return entry->second;
}

const core::Trial& Trials::of(const Version& version, const std::string& what) {
  source_ = compiler_.unit().measurement.source;
  compiler_.prepare(version);
  if (!former_source_.empty() && !system::is_present(compiler_.scratch().root() / source_))
    compiler_.prepare(version, source_ = former_source_);
  const fs::path folder = cache_ / core::to_hex(compiler_.key(variation_));
  std::list<core::Trial>& trials = known(folder);
  for (const core::Trial& trial : trials) {
    if (compiler_.holds(trial)) return trial;
  }
  core::Digest whole = core::digest_of(version.commit);
  for (const auto& [path, text] : version.overlay) whole += core::file_digest(path, text ? "=" + *text : "gone");
  if (const auto failed = failures_.find(whole); failed != failures_.end()) return failed->second;
  if (!system::is_present(compiler_.scratch().root() / source_) && !source_.starts_with("../"))
    return failures_[whole] = {.errors = source_ + " is not there"};

  if (left() == 0) throw OutOfCompiles{};
  ++allotment_.used;
  allotment_.announce(what);
  core::Trial trial = compiler_.compile(variation_);
  if (!trial.errors.empty()) return failures_[whole] = std::move(trial);
  try {
    const std::string bytes = protocol::encode(trial);
    system::replace_file(folder / core::to_hex(core::digest_of(bytes)), bytes);
  } catch (const std::system_error&) {
    return trials.emplace_back(std::move(trial));  // a read-only repository can be bisected too
  }
  return trials.emplace_back(std::move(trial));
}

}  // namespace regblame::replay
