#pragma once
// Which source lines hold a kernel's registers and use its local memory.

#include <map>
#include <set>

#include "model/kernel.hpp"

namespace regblame::inline model {

struct SourceLine {
  std::string file;
  std::int64_t line = 0;
  auto operator<=>(const SourceLine&) const = default;
};

struct LineCount {
  SourceLine location;
  std::optional<SourceLine> called_from;  ///< the kernel's own line, for inlined code
  std::int64_t count = 0;                 ///< live registers at most, or bytes of stores and loads
  std::int64_t store_bytes = 0;
  bool in_loop = false;
};

enum class LocalUse { array, call_frame, math_slow_path, printf_arguments };

inline std::string_view name_of(LocalUse use) {
  constexpr std::string_view names[] = {"indexed_array", "call_frame", "math_slow_path", "printf_arguments"};
  return names[static_cast<std::size_t>(use)];
}

struct Analysis {
  std::vector<LineCount> pressure;  ///< largest first, as are the spills
  std::vector<LineCount> spills;
  std::map<LocalUse, std::set<SourceLine>> other_local_uses;
  std::set<SourceLine> run_time_indexes;  ///< of the lines that use an array, those whose address is not fixed
  Strings notes;
};

struct Explanation {
  Kernel kernel;
  Analysis analysis{};
  std::map<std::string, std::string> texts{};  ///< of the user's files that it names
};

struct Rise {
  SourceLine location;  ///< in the newer version
  MetricValue before;   ///< nothing for a line that is new or changed
  std::int64_t after = 0;
};

}  // namespace regblame::model
