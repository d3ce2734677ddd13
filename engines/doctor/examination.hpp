#pragma once
// What keeps compiles from being measured.

#include "engines/session.hpp"

namespace regblame::engines {

struct Diagnosis {
  std::string code;
  std::string text;
  std::string remedy;
  bool serious = true;
};

struct ExaminedUnit {
  std::string build;
  std::string source;
  bool measured = false;
  std::optional<Strings> headers;  ///< where Ninja knows them
};

struct Examination {
  std::vector<Diagnosis> found;  ///< the serious ones first
  std::vector<ExaminedUnit> units;
  analysis::Config config;
};

/// With no `tree`, every build tree that is known or at the root.
Examination examine(Session& session, const std::string& tree);

}  // namespace regblame::engines
