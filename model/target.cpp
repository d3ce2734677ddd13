#include "model/target.hpp"

namespace regblame::inline model {

bool arch_matches(const std::string& glob, const std::string& arch) {
  const std::size_t features = arch.find(':');
  return glob_matches(glob, arch) || (features != std::string::npos && glob_matches(glob, arch.substr(0, features)));
}

}  // namespace regblame::model
