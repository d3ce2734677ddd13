#pragma once
// Other repositories that a unit reads: submodules, and those that the build fetches.

#include "analysis/history/proven.hpp"
#include "replay/scratch.hpp"

namespace regblame::engines {

/// Those that hold one of `files`, and whose two commits are both on this machine. An empty `bad` is the working tree.
std::vector<analysis::Upstream> moved_submodules(const system::Git& git, const std::string& good,
                                                 const std::string& bad, const std::set<std::string>& files);

/// A change to the commit that a build file asks for.
struct PinMove {
  std::string commit;  ///< of the project; empty for the working tree
  analysis::Upstream upstream;
};

/// For the repository that holds the first of `files` to lie in one: the moves of its pin among `commits`, in their
/// order. A pin is a word that a change to a script took out or put in, and that names a commit there.
std::vector<PinMove> pin_moves(const system::Git& git, const Strings& commits, const Strings& files);

/// A version of the project, with one dependency's sources and headers as they are at a commit of its own.
replay::Version with_dependency_at(replay::Version version, const system::Git& git, const std::string& path,
                                   const std::string& commit, const std::set<std::string>& files);

}  // namespace regblame::engines
