#pragma once
// Making manifests from records, and comparing two.

#include <set>

#include "analysis/history/answers.hpp"

namespace regblame::analysis {

struct ChangedFile {
  std::string path;
  bool in_base = true;
  bool in_head = true;
};

/// What the compiles that were recorded here say of a pull request.
struct RecordedSides {
  Manifest base;
  Manifest head;
  std::vector<Unknown> unsure;             ///< of the head: what keeps its measurements from being its own
  std::vector<ReplayableUnit> to_compile;  ///< the commands that would measure some of the base's unmeasured units
  std::string assumption;
  bool lends_commands = false;  ///< the assumption is that the base has the head's commands
};

/// A compile that a build tree lists, with all that makes its compile_key(). Paths are absolute.
struct PlannedCompile {
  std::string source;
  Strings flags;
  std::string toolchain;
  Directories directories;
  Strings files;
};

/// Compiles that are measured together: those of one command, or all that go into one device link.
struct PlannedGroup {
  std::vector<PlannedCompile> compiles{};
  std::optional<Strings> link_flags{};
};

// What a measurement's `problem` says in a scratch build.
inline constexpr const char* compile_failed = "its last compile failed";
std::string reads_other_checkout(const std::string& file);

/// From all that one build compiled, oldest first. A link's measurement takes the place of its compile's, and of
/// several links the one with the most registers counts.
Manifest manifest_of(std::vector<Record> records);

/// Gives a variant, on both sides, to each unit whose source either side builds with several sets of flags, or that is
/// among `also`.
void name_variants(Manifest& base, Manifest& head, std::set<std::string> also = {});

/// Takes the units that are the same compile on both sides out of both. Returns how many kernels they have.
std::size_t drop_unchanged(Manifest& base, Manifest& head);

/// Whether it has relocatable code whose device link was not seen.
bool lacks_a_link(const Manifest& manifest);

Kernels kernels_in(const Manifest& manifest);
Snapshot snapshot_of(const Manifest& manifest);

/// `changed` are the paths that differ between the trees.
Comparison compare_manifests(const Manifest& base, const Manifest& head, Strings changed, PairingHints hints);

}  // namespace regblame::analysis
