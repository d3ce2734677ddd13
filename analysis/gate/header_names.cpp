#include "analysis/gate/header_names.hpp"

namespace regblame::analysis {

void add_header_names(HeaderNames& names, std::string_view source) {
  for (const std::string_view line : lines_of(source)) {
    if (!contains(line, "include")) continue;
    std::set<std::string>& kind = contains(line, "__has_include") ? names.probed : names.included;
    for (std::size_t start = 0; (start = line.find_first_of("\"<", start)) != std::string_view::npos;) {
      const std::size_t end = line.find_first_of("\"<>", start + 1);
      if (end == std::string_view::npos) break;
      kind.emplace(file_name(line.substr(start + 1, end - start - 1)));
      start = end;
    }
  }
}

}  // namespace regblame::analysis
