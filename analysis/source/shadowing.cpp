#include "analysis/source/shadowing.hpp"

#include <algorithm>

namespace regblame::analysis {
namespace {

/// Where on a compile's include path a header was found.
std::ptrdiff_t search_order(const Measurement& m, const std::string& header) {
  const Strings& flags = m.flags.items();
  const auto leads_to_it = [&](const std::string& flag) { return ("-I./" + header).starts_with(flag + "/"); };
  return std::ranges::find_if(flags, leads_to_it) - flags.begin();
}

}  // namespace

HeaderNames header_names_in(std::string_view source) {
  HeaderNames names;
  for (const std::string_view line : lines_of(source)) {
    if (!contains(line, "include")) continue;
    for (std::size_t start = 0; (start = line.find_first_of("\"<", start)) != std::string_view::npos;) {
      const std::size_t end = line.find_first_of("\"<>", start + 1);
      if (end == std::string_view::npos) break;
      const std::string_view name = file_name(line.substr(start + 1, end - start - 1));
      names.all.emplace(name);
      if (contains(line, "__has_include")) names.probed.emplace(name);
      start = end;
    }
  }
  return names;
}

Digest digest_of_namesakes(const FileNames& names, const PathsByName& tree) {
  Digest sum;
  for (const std::string& name : names) {
    const auto namesakes = tree.find(name);
    if (namesakes == tree.end()) continue;
    for (const std::string& path : namesakes->second) sum += digest_of(path);
  }
  return sum;
}

bool lacks_a_file_of(const Measurement& m, const Measurement& other) {
  if (m.inputs == other.inputs || m.flags != other.flags || m.toolchain != other.toolchain) return false;
  if (m.generated != other.generated || !m.link_flags.items().empty() || !other.link_flags.items().empty())
    return false;
  Strings own;
  Strings others;
  std::ranges::set_difference(m.inputs.items(), other.inputs.items(), std::back_inserter(own));
  std::ranges::set_difference(other.inputs.items(), m.inputs.items(), std::back_inserter(others));
  if (own.empty()) return true;
  return std::ranges::any_of(own, [&](const std::string& header) {
    return std::ranges::any_of(others, [&](const std::string& rival) {
      return file_name(rival) == file_name(header) && search_order(m, rival) < search_order(m, header);
    });
  });
}

}  // namespace regblame::analysis
