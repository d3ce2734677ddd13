#pragma once
// What differs between two measurements of a unit: its source, its flags, the toolchain, or a generated file.

#include "model/measurement.hpp"

namespace regblame::analysis {

enum class CauseKind { source, flags, toolchain, generated, mixed };
std::string_view name_of(CauseKind kind);

struct Cause {
  std::optional<CauseKind> kind;  ///< nothing for recorded logs, which hold metrics alone
  Strings files;                  ///< the inputs that differ
  Strings flags_removed;
  Strings flags_added;
  std::string toolchain_before;  ///< both empty if they are the same
  std::string toolchain_after;
  TextList generated;  ///< the inputs in no commit that differ

  bool has_flags() const { return !flags_removed.empty() || !flags_added.empty(); }
};

bool is_input_of(const Measurement& measurement, const std::string& path);

/// `changed` are the paths that differ between the two trees. Flags that only choose other architectures than `arch`
/// are left out.
Cause cause_between(const Measurement& before, const Measurement& after, const Strings& changed,
                    const std::string& arch);

/// What is left once a compile has cleared the source changes.
Cause cause_without_source(Cause cause);

}  // namespace regblame::analysis
