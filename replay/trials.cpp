#include "replay/trials.hpp"

#include <algorithm>

#include "protocol/codec.hpp"
#include "system/workers.hpp"

namespace regblame::replay {

std::list<Trial>& Trials::known(const fs::path& directory) {
  const auto [entry, is_new] = known_.try_emplace(directory);
  std::error_code absent;
  for (const fs::directory_entry& file :
       is_new ? fs::directory_iterator(directory, absent) : fs::directory_iterator()) {
    const std::string bytes = system::read_file_if_present(file.path()).value_or("");
    if (to_hex(digest_of(bytes)) == file.path().filename()) entry->second.push_back(protocol::decode<Trial>(bytes));
  }
  return entry->second;
}

Trials::Trials(const TrialSubject& subject, std::deque<Scratch>& scratches, fs::path cache, CompileLimit& limit)
    : variation_{.arch = subject.arch}, former_source_(subject.former_source), cache_(std::move(cache)), limit_(limit) {
  for (Scratch& scratch : scratches) compilers_.emplace_back(subject.unit, scratch);
}

std::string Trials::show(const Version& version) {
  compiler().prepare(version, former_source_);
  return compiler().source();
}

bool Trials::knows(const Version& version) {
  show(version);
  return std::ranges::any_of(known(cache_ / to_hex(compiler().key(variation_))),
                             [&](const Trial& trial) { return compiler().holds(trial); });
}

void Trials::make_ready(const std::vector<Version>& versions, const std::string& what) {
  if (versions.size() < 2) return;
  system::run_jobs(versions.size(), compilers_.size(),
                   [&](std::size_t number, std::size_t worker) { of(compilers_[worker], versions[number], what); });
}

const Trial& Trials::of(Compiler& compiler, const Version& version, const std::string& what) {
  compiler.prepare(version, former_source_);
  const fs::path directory = cache_ / to_hex(compiler.key(variation_));
  std::unique_lock lock(mutex_);
  std::list<Trial>& trials = known(directory);
  for (const Trial& trial : trials) {
    if (compiler.holds(trial)) return trial;
  }
  Digest whole = digest_of(version.commit);
  for (const auto& [path, text] : version.overlay) whole += file_digest(path, text ? "=" + *text : "gone");
  if (const auto failed = failures_.find(whole); failed != failures_.end()) return failed->second;
  const std::string source = compiler.source();
  if (!system::is_present(compiler.scratch().root() / source) && !source.starts_with("../"))
    return failures_[whole] = {.errors = source + " is not there"};

  if (left() == 0) throw OutOfCompiles{};
  ++limit_.used;
  limit_.announce(what);
  lock.unlock();
  Trial trial = compiler.compile(variation_);
  lock.lock();
  if (!trial.errors.empty()) return failures_[whole] = std::move(trial);
  try {
    const std::string bytes = protocol::encode(trial);
    system::replace_file(directory / to_hex(digest_of(bytes)), bytes);
  } catch (const std::system_error&) {
    return trials.emplace_back(std::move(trial));  // a read-only repository can be bisected too
  }
  return trials.emplace_back(std::move(trial));
}

}  // namespace regblame::replay
