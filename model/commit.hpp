#pragma once
// A commit, as people know it.

#include <string>

namespace regblame::inline model {

struct Commit {
  std::string id;
  std::string author{};
  std::string date{};
  std::string subject{};
};

}  // namespace regblame::model
