#include "targets/nvidia/pastes/profile.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "model/text.hpp"

namespace regblame::targets::nvidia {
namespace {

struct Profiled {
  std::string name;
  std::string arch;
  MetricValue registers;
  MetricValue threads;
  MetricValue shared_bytes;
  MetricValue dynamic_shared_bytes;
  std::set<std::string_view> seen;
};

struct Row {
  std::string_view label;
  std::string_view raw_label;
  MetricValue Profiled::*value;
};

constexpr Row rows[] = {
    {"Registers Per Thread", "launch__registers_per_thread", &Profiled::registers},
    {"Block Size", "launch__block_size", &Profiled::threads},
    {"Static Shared Memory Per Block", "launch__shared_mem_per_block_static", &Profiled::shared_bytes},
    {"Dynamic Shared Memory Per Block", "launch__shared_mem_per_block_dynamic", &Profiled::dynamic_shared_bytes},
};

std::optional<std::string> after_label(const std::string& line, const Row& row) {
  for (const std::string_view label : {row.label, row.raw_label}) {
    const std::size_t at = line.find(std::string(label) + " ");
    if (at == std::string::npos) continue;
    const std::string_view rest = trim(std::string_view(line).substr(at + label.size()));
    if (!rest.empty() && (is_digit(rest.front()) || contains(rest.substr(0, rest.find(' ')), "/")))
      return std::string(rest);
  }
  return std::nullopt;
}

/// From "UNIT VALUE". A value in kilobytes is rounded, and so not known. A summary has several, which must agree.
MetricValue exact_number(const std::string& rest) {
  Strings words = split(rest, " ");
  const bool is_scaled = contains(words.front(), "byte") && !words.front().starts_with("byte");
  if (!is_digit(words.front()[0])) words.erase(words.begin());
  if (words.empty() || std::ranges::count(words, words.front()) != std::ssize(words)) return std::nullopt;
  std::string digits = words.front();
  if (digits.ends_with(".00") || digits.ends_with(",00")) digits.resize(digits.size() - 3);
  std::erase_if(digits, [](char c) { return c == ',' || c == '.'; });  // between thousands
  constexpr std::size_t longest = 9;
  const MetricValue number = digits.size() > longest ? std::nullopt : to_integer(digits);
  return is_scaled && number != 0 ? std::nullopt : number;
}

/// From the last blank outside all brackets, which follows a log's prefix or "void".
std::string without_prefix(std::string_view signature) {
  int depth = 0;
  for (std::size_t at = signature.size(); at-- > 0;) {
    if (signature[at] == ')' || signature[at] == '>') ++depth;
    if (signature[at] == '(' || signature[at] == '<') --depth;
    if (signature[at] == ' ' && depth == 0) return std::string(signature.substr(at + 1));
  }
  return std::string(signature);
}

/// "NAME(PARAMETERS) (2048, 1, 1)x(256, 1, 1), Context 1, Stream 7, Device 0, CC 8.0". Older ones have a date for the
/// sizes.
std::optional<Profiled> from_heading(const std::string& line) {
  const std::size_t context = std::min(line.find(", Context "), line.find(", Device "));
  if (context == std::string::npos) return std::nullopt;
  const std::size_t sizes = line.rfind(")x(", context);
  const std::size_t end = sizes != std::string::npos ? line.rfind('(', sizes) : line.rfind(", ", context - 1);
  Profiled profiled;
  if (sizes != std::string::npos || contains(line, ", Context "))
    profiled.name = without_prefix(trim(std::string_view(line).substr(0, end)));
  const std::string closed = line + ",";
  if (const auto capability = between(closed, ", CC ", ","))
    profiled.arch = "sm_" + replace_all(trim(*capability), ".", "");
  return profiled;
}

Kernel kernel_of(const Profiled& profiled) {
  Kernel kernel;
  kernel.symbol = profiled.name;
  kernel.arch = profiled.arch;
  kernel[metric::registers] = profiled.registers;
  kernel[metric::shared_bytes] = profiled.shared_bytes;
  const bool is_rounded = (profiled.seen.contains(rows[2].label) && !profiled.shared_bytes) ||
                          (profiled.seen.contains(rows[3].label) && !profiled.dynamic_shared_bytes);
  if (is_rounded)
    kernel.notes.emplace_back("its shared memory is rounded in this report; ncu --print-units base gives the bytes");
  return kernel;
}

}  // namespace

Kernels parse_profile(std::string_view text) {
  if (!contains(text, "Registers Per Thread") && !contains(text, "launch__registers_per_thread")) return {};
  std::vector<Profiled> all;
  bool is_mixed = false;
  while (!text.empty()) {
    const std::string line = plain_line(take_log_line(text));
    if (std::optional<Profiled> started = from_heading(line)) {
      all.push_back(std::move(*started));
      // Two headings with no rows between them are of ranks that write at once, and then no row is surely whose.
      if (all.size() > 1 && all[all.size() - 2].seen.empty() && all[all.size() - 2].name != all.back().name)
        is_mixed = true;
      continue;
    }
    for (const Row& row : rows) {
      const std::optional<std::string> rest = after_label(line, row);
      if (!rest) continue;
      if (all.empty() || all.back().seen.contains(row.label)) all.emplace_back();  // a paste without its heading
      all.back().seen.insert(row.label);
      all.back().*row.value = exact_number(*rest);
    }
  }

  if (is_mixed)
    throw std::runtime_error(
        "the reports of several processes are mixed in it; give each its own file, with ncu --log-file");

  Kernels kernels;
  std::map<std::string, std::size_t> numbers;
  for (const Profiled& profiled : all) {
    Kernel kernel = kernel_of(profiled);
    if (!profiled.registers) continue;
    const auto [number, is_new] =
        numbers.try_emplace(kernel.symbol + kernel.arch + metrics_key(kernel), kernels.size());
    if (is_new) kernels.push_back(std::move(kernel));
    if (!profiled.threads || profiled.threads < 1 || profiled.threads > largest_block) continue;
    std::vector<LaunchShape>& shapes = kernels[number->second].in_source.sites;
    const LaunchShape shape{.threads = *profiled.threads, .dynamic_shared_bytes = profiled.dynamic_shared_bytes};
    if (std::ranges::count(shapes, shape) == 0) shapes.push_back(shape);
  }
  return kernels;
}

}  // namespace regblame::targets::nvidia
