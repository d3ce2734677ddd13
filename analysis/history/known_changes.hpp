#pragma once
// What a long line of commits changed, as the bytes that one daemon leaves for the next.

#include <unordered_map>

#include "analysis/history/timeline.hpp"

namespace regblame::analysis {

/// By root, commit and parent.
using KnownChanges = std::unordered_map<std::string, std::shared_ptr<const PathChanges>>;

std::string pack_changes(const KnownChanges& changes);

/// Empty unless the bytes are whole, and of this format. Git can always say it again.
KnownChanges unpack_changes(std::string_view bytes);

}  // namespace regblame::analysis
