#pragma once
// Recompiles that are counted, capped, and remembered by the content of what they read, also from one run to the next.

#include <list>

#include "replay/compiler.hpp"

namespace regblame::replay {

/// Shared by all the trials of one command.
struct Allotment {
  std::size_t most = 0;
  std::size_t used = 0;
  std::function<void(const std::string& what)> announce = [](const std::string&) {};
};

struct OutOfCompiles {};

class Trials {
 public:
  /// `former_source` is where the kernel was before it moved, if it did.
  Trials(Compiler& compiler, std::string arch, std::string former_source, fs::path cache, Allotment& allotment)
      : compiler_(compiler),
        variation_{std::move(arch), {}},
        former_source_(std::move(former_source)),
        cache_(std::move(cache)),
        allotment_(allotment) {}

  /// Leaves the version shown in the scratch checkout. Throws OutOfCompiles.
  const core::Trial& of(const Version& version, const std::string& what);

  Compiler& compiler() const { return compiler_; }
  /// The source that the last trial compiled.
  const std::string& source() const { return source_; }
  std::size_t left() const { return allotment_.most - allotment_.used; }

 private:
  std::list<core::Trial>& known(const fs::path& folder);

  Compiler& compiler_;
  Variation variation_;
  std::string former_source_;
  std::string source_;
  fs::path cache_;
  Allotment& allotment_;
  std::map<fs::path, std::list<core::Trial>> known_;
  std::map<core::Digest, core::Trial>
      failures_;  ///< a failed compile lists no inputs, so these go by the whole version
};

}  // namespace regblame::replay
