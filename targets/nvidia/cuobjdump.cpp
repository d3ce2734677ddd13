#include "targets/nvidia/cuobjdump.hpp"

#include "targets/nvidia/report_line.hpp"

namespace regblame::targets::nvidia {
namespace {

/// Whether it is a kernel's line.
bool read_metrics(Kernel& kernel, std::string_view line) {
  bool has_parameters = false;
  for (const std::string& item : split(line.substr(line.find("REG:")), " ")) {
    const std::size_t colon = item.find(':');
    const std::string name = item.substr(0, colon);
    const MetricValue value =
        colon == std::string::npos || item.size() - colon > 12 ? std::nullopt : to_integer(item.substr(colon + 1));
    if (name == "REG") kernel[metric::registers] = value;
    if (name == "STACK") kernel[metric::stack_bytes] = value;
    if (name == "SHARED") kernel[metric::shared_bytes] = value;
    if (name == "LOCAL") kernel[metric::local_bytes] = value;
    if (name.starts_with("CONSTANT[") && value)
      kernel[metric::constant_bytes] = kernel[metric::constant_bytes].value_or(0) + *value;
    has_parameters = has_parameters || name == "CONSTANT[0]";
  }
  // From sm_90 on it counts the kilobyte that the driver reserves for each block.
  constexpr std::int64_t reserved = 1024;
  if (arch_number(kernel.arch) >= 90 && kernel[metric::shared_bytes] >= reserved)
    kernel[metric::shared_bytes] = kernel[metric::shared_bytes].value_or(0) - reserved;
  // In a line that was trimmed, the bank may have been cut off.
  const bool is_trimmed = !contains(line, "CONSTANT") && !contains(line, "TEXTURE");
  return (has_parameters || is_trimmed) && kernel[metric::registers] > 0;
}

}  // namespace

Kernels parse_resource_dump(std::string_view text, std::size_t* functions, bool is_excerpt) {
  Kernels kernels;
  Kernel next;
  while (!text.empty()) {
    if (is_excerpt) ++next.in_source.line;
    const std::string_view raw = take_log_line(text);
    if (!contains(raw, "arch") && !contains(raw, "Function") && !contains(raw, "REG:")) continue;
    const std::string line = plain_line(raw);
    if (const std::size_t at = line.find("arch = "); at != std::string::npos) {
      next.arch = line.substr(at + 7);
    } else if (const std::size_t start = line.find("Function "); start != std::string::npos && line.ends_with(':')) {
      next.symbol = line.substr(start + 9, line.size() - start - 10);
    } else if (contains(line, "REG:") && (!next.symbol.empty() || (is_excerpt && contains(line, "STACK:")))) {
      Kernel kernel = next;
      next.symbol.clear();
      if (read_metrics(kernel, line)) {
        kernels.push_back(std::move(kernel));
      } else if (functions != nullptr) {
        ++*functions;
      }
    }
  }
  return kernels;
}

}  // namespace regblame::targets::nvidia
