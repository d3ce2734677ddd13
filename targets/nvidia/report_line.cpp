#include "targets/nvidia/report_line.hpp"

#include <algorithm>

namespace regblame::targets::nvidia {
namespace {

constexpr std::size_t npos = std::string_view::npos;

struct Heading {
  std::string_view tool;
  std::string_view severity;
  std::string_view rest;
  std::size_t start = 0;
};

/// Finds "ptxas info :", or "ptxas : info :", anywhere in a plain line.
std::optional<Heading> find_heading(std::string_view line) {
  for (const std::string_view tool : {"ptxas", "nvlink"}) {
    for (std::size_t at = 0; (at = line.find(tool, at)) != npos; at += tool.size()) {
      std::string_view rest = line.substr(at + tool.size());
      rest.remove_prefix(std::min(rest.find_first_not_of(" :"), rest.size()));
      for (const std::string_view severity : {"info", "warning", "error", "fatal"}) {
        if (!rest.starts_with(severity)) continue;
        rest.remove_prefix(std::min(rest.find_first_not_of(" :", severity.size()), rest.size()));
        return Heading{tool, severity, rest, at};
      }
    }
  }
  return std::nullopt;
}

LineKind kind_of_info(std::string_view text) {
  if (text.starts_with("Compiling entry function")) return LineKind::entry;
  if (text.starts_with("Function properties for")) return LineKind::properties;
  if (text.starts_with("Used ") || text.starts_with("used ")) return LineKind::used;
  if (text.starts_with("Compile time")) return LineKind::time;
  if (text.starts_with("Overriding ")) return LineKind::overriding;
  if (contains(text, "Performance Loss")) return LineKind::note;
  return contains(text, " bytes gmem") ? LineKind::module : LineKind::other;
}

std::string job_of(std::string_view prefix) {
  const std::size_t mark = prefix.find('>');
  if (mark == npos || mark == 0) return {};
  const std::size_t start = prefix.find_last_not_of("0123456789", mark - 1) + 1;
  return std::string(prefix.substr(start, mark - start));
}

}  // namespace

ReportLine classify_line(std::string_view line) {
  if (!contains(line, "ptxas") && !contains(line, "nvlink") && !contains(line, "spill")) return {};
  const std::string plain = plain_line(line);
  if (const std::size_t frame = plain.find(" bytes stack frame,");
      frame != npos && frame > 0 && is_digit(plain[frame - 1])) {
    const std::size_t start = plain.find_last_not_of("0123456789", frame - 1) + 1;
    return {LineKind::frame, false, job_of(plain.substr(0, start)), plain.substr(start)};
  }
  const auto heading = find_heading(plain);
  if (!heading) return {};
  LineKind kind = LineKind::other;
  if (heading->severity == "info") kind = kind_of_info(heading->rest);
  if (heading->severity == "fatal") kind = LineKind::failure;
  if (heading->severity == "error" && heading->tool == "nvlink") kind = LineKind::link_error;
  if (heading->severity == "warning" && contains(heading->rest, "cannot be statically determined"))
    kind = LineKind::note;
  return {kind, heading->tool == "nvlink", job_of(plain.substr(0, heading->start)), std::string(heading->rest)};
}

std::string without_report(std::string_view output, ShownReports shown) {
  std::string kept;
  for (const std::string_view line : lines_of(output)) {
    const ReportLine parsed = classify_line(line);
    const bool ours = parsed.kind != LineKind::other && parsed.kind != LineKind::note &&
                      parsed.kind != LineKind::failure && parsed.kind != LineKind::link_error;
    // A diagnostic may quote a line of source that holds the same words.
    const std::string plain = ours ? plain_line(line) : "";
    const bool whole = plain.starts_with("ptxas") || plain.starts_with("nvlink") || plain == parsed.text;
    if (!ours || !whole || (parsed.from_nvlink ? shown.of_link : shown.of_compile)) kept += line;
  }
  return kept;
}

}  // namespace regblame::targets::nvidia
