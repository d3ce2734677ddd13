#pragma once
// Where a repository shows its commits and lines on the web.

#include "model/text.hpp"

namespace regblame::output {

/// The beginnings of addresses. All are empty for a remote that is on no known forge.
struct Forge {
  std::string commit;  ///< an id follows
  std::string file;    ///< an id, a slash and a path follow
  std::string line;    ///< after the path; a number follows
};

/// From a remote's URL in any of git's forms. A user's name or token in it is left out.
Forge forge_of(std::string_view remote);

}  // namespace regblame::output
