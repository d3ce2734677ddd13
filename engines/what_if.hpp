#pragma once
// What explain and try share: the unit that a pattern means, and flags as the user types them.

#include "analysis/names/name.hpp"
#include "engines/session.hpp"
#include "replay/evaluator.hpp"

namespace regblame::engines {

struct Subject {
  ReplayableUnit unit;
  Kernels kernels;  ///< those that match, as they were recorded, worst first
  replay::Version version;
};

/// The unit with the worst kernel that matches, in the working tree. Nothing if none was built on this machine.
std::optional<Subject> subject_of(Session& session, const std::string& pattern);

/// That of one recorded kernel. Throws if it was not built on this machine.
Subject subject_for(Session& session, const Kernel& kernel);

/// `arch` is used unless the flags name one.
replay::Variation variation_of(const std::string& typed, const ReplayableUnit& unit, const std::string& arch);

}  // namespace regblame::engines
