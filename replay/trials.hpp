#pragma once
// Recompiles that are counted, capped, and remembered by the content of what they read, also from one run to the next.

#include <deque>
#include <list>
#include <mutex>

#include "replay/compiler.hpp"

namespace regblame::replay {

/// Shared by all the trials of one command.
struct CompileLimit {
  std::size_t most = 0;
  std::size_t used = 0;
  std::function<void(const std::string& what)> announce = [](const std::string&) {};
};

struct OutOfCompiles {};

struct TrialSubject {
  ReplayableUnit unit;
  std::string arch;
  std::string former_source;  ///< where the kernel was before it moved, if it did
};

class Trials {
 public:
  /// As many compiles can run at once as there are scratch checkouts.
  Trials(const TrialSubject& subject, std::deque<Scratch>& scratches, fs::path cache, CompileLimit& limit);

  /// In the first scratch checkout. Returns the source that would be compiled.
  std::string show(const Version& version);
  /// Leaves the version shown. Throws OutOfCompiles.
  const Trial& of(const Version& version, const std::string& what) { return of(compilers_.front(), version, what); }
  /// Whether of() would need no compile.
  bool knows(const Version& version);
  /// Compiles those that are not known, side by side, so that of() finds them. Throws OutOfCompiles.
  void make_ready(const std::vector<Version>& versions, const std::string& what);

  Compiler& compiler() { return compilers_.front(); }
  const std::string& arch() const { return variation_.arch; }
  std::size_t left() const { return limit_.most - limit_.used; }

 private:
  const Trial& of(Compiler& compiler, const Version& version, const std::string& what);
  std::list<Trial>& known(const fs::path& directory);

  std::deque<Compiler> compilers_;
  Variation variation_;
  std::string former_source_;
  fs::path cache_;
  std::mutex mutex_;
  CompileLimit& limit_;
  std::map<fs::path, std::list<Trial>> known_;
  std::map<Digest, Trial> failures_;  ///< a failed compile lists no inputs, so these go by the whole version
};

}  // namespace regblame::replay
