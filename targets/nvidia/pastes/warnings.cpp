#include "targets/nvidia/pastes/warnings.hpp"

#include <fmt/format.h>

#include <charconv>

namespace regblame::targets::nvidia {
namespace {

/// In decimal, or after "0x" in hex.
MetricValue number_after(std::string_view line, std::string_view words) {
  const std::size_t at = line.find(words);
  if (at == std::string_view::npos) return std::nullopt;
  line.remove_prefix(at + words.size());
  const bool is_hex = line.starts_with("0x");
  if (is_hex) line.remove_prefix(2);
  std::int32_t value = 0;
  if (std::from_chars(line.data(), line.data() + line.size(), value, is_hex ? 16 : 10).ec != std::errc())
    return std::nullopt;
  return value;
}

}  // namespace

std::optional<Kernel> kernel_in_warning(const std::string& line) {
  const auto symbol = between(line, "unction '", "'");
  if (!symbol || !(contains(line, "ptxas") || contains(line, "nvlink"))) return std::nullopt;
  Kernel kernel;
  kernel.symbol = *symbol;
  kernel.arch = between(line, "(target: ", ")").value_or("");
  if (contains(line, "spilled to local memory")) {
    kernel[metric::spill_store_bytes] = number_after(line, "', ");
    kernel[metric::spill_load_bytes] = number_after(line, "spill stores, ");
  } else if (const MetricValue frame = number_after(line, "size of stack frame: ")) {
    kernel[metric::stack_bytes] = frame;
  } else if (const MetricValue shared = number_after(line, "too much shared data (")) {
    kernel[metric::shared_bytes] = shared;
    const MetricValue most = number_after(line.substr(line.find("too much")), ", ");
    kernel.notes.push_back(fmt::format("it does not compile: {} bytes of static shared memory{}", *shared,
                                       most ? fmt::format(", of at most {}", *most) : ""));
  } else if (const MetricValue local = number_after(line, "too much local data (")) {
    kernel[metric::local_bytes] = local;
    kernel.notes.push_back(fmt::format("it does not compile: {} bytes of local memory are too many", *local));
  } else if (const MetricValue needed = number_after(line, "' with regcount of ")) {
    kernel.notes.push_back(fmt::format("it does not link: it may have {} registers, and calls {}, which takes {}",
                                       number_after(line, "max regcount of ").value_or(0),
                                       readable_name(between(line, "calls function '", "'").value_or("")), *needed));
  } else {
    return std::nullopt;
  }
  return kernel;
}

}  // namespace regblame::targets::nvidia
