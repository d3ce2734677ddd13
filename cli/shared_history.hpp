#pragma once
// History on a git remote: commits under one ref, whose tree only ever gains files. Each push adds NAME.jsonl, an
// export, and NAME.ids, which lists what is in it so that neither side need read what it has already.

#include <map>

#include "engines/session.hpp"

namespace regblame::cli {

class SharedHistory {
 public:
  /// An empty `remote` is "origin".
  SharedHistory(const system::Git& git, const std::string& remote);

  const std::string& remote() const { return remote_; }

  /// False if the remote has no history yet.
  bool fetch();

  /// For each export that was fetched, by name, the identities in it.
  std::map<std::string, std::vector<Digest>> catalogue() const;
  std::string read(const std::string& name) const;

  /// On top of what was fetched. Returns git's complaint if the remote refuses, as it does when another was quicker.
  std::string push(const analysis::Export& addition) const;

  /// Empty if the remote has no history.
  const std::string& tip() const { return tip_; }

 private:
  void fetch_missing_files() const;

  const system::Git& git_;
  std::string remote_;
  std::string tip_;
};

}  // namespace regblame::cli
