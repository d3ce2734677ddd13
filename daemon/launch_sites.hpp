#pragma once
// Reads units' own sources for what they say of their kernels, and remembers it.

#include <mutex>

#include "analysis/launch/sites.hpp"
#include "daemon/workspace.hpp"

namespace regblame::daemon {

/// Safe for several threads.
class LaunchSites {
 public:
  using Findings = std::map<std::string, InSource>;

  struct Question {
    const Measurement& measurement;
    std::function<Kernels()> kernels;  ///< all of its own
    std::function<Blobs()> blobs;      ///< of a tree that should hold its inputs
    bool is_on_disk = false;           ///< that is the working tree
  };

  /// Empty if the tree does not hold the very files that were compiled.
  std::shared_ptr<const Findings> read(const Question& question, Workspace& workspace);

 private:
  std::optional<analysis::UnitSources> sources_of(const Question& question, Workspace& workspace);

  std::mutex mutex_;
  std::map<Digest, std::shared_ptr<const Findings>> known_;
  std::map<std::string, std::shared_ptr<const analysis::SourceFile>> files_;  ///< by blob and path
  std::size_t bytes_ = 0;
};

}  // namespace regblame::daemon
