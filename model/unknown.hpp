#pragma once
// What regblame does not know, and why.

#include <string>

namespace regblame::inline model {

enum class UnknownKind {
  // A unit has no metrics:
  not_compiled,  ///< a build would settle it
  not_reported,  ///< it was compiled, and gave none
  not_needed,    ///< it is compiled to PTX on purpose, so this is no reason for doubt
  // It has some, which are no grounds for a verdict:
  assumed_flags,   ///< they were made under build files or scripts whose flags may differ
  other_checkout,  ///< they were made somewhere else, with other flags or another toolchain than this build's
  // Of a check as a whole:
  doubt,
  needs_build,  ///< a doubt that a build command would settle
  side_failed,  ///< one side could not be had, so nothing is compared
};

struct Unknown {
  std::string source;  ///< empty if it is not about one unit
  std::string reason;
  UnknownKind kind = UnknownKind::not_compiled;
  std::string variant{};
  bool in_base = false;  ///< for a check

  bool lacks_metrics() const { return kind <= UnknownKind::not_needed; }
  bool has_unsure_metrics() const { return kind == UnknownKind::assumed_flags || kind == UnknownKind::other_checkout; }
};

}  // namespace regblame::model
