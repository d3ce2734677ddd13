#include "targets/nvidia/symbols.hpp"

#include <algorithm>

#include "model/suffixes.hpp"

namespace regblame::targets::nvidia {
namespace {

/// Takes `lead` and a number off the end of `text`.
std::optional<std::int64_t> take_number(std::string_view& text, std::string_view lead) {
  const std::size_t start = text.find_last_not_of("0123456789") + 1;
  const auto number = to_integer(text.substr(start));
  if (!number || start <= lead.size() || !text.substr(0, start).ends_with(lead)) return std::nullopt;
  text = text.substr(0, start - lead.size());
  return number;
}

/// The two numbers in front are those of the source's device and inode, which change when an editor saves it.
std::optional<LoopSymbol> parse_target_region(std::string_view symbol) {
  for (int number = 0; number < 2; ++number) {
    const std::size_t end = symbol.find('_');
    if (end == std::string_view::npos) return std::nullopt;
    symbol.remove_prefix(end + 1);
  }
  std::string kind = "target region";
  std::optional<std::int64_t> line = take_number(symbol, "_l");
  if (const auto on_that_line = line ? std::nullopt : take_number(symbol, "_")) {
    kind += " " + std::to_string(*on_that_line + 1);
    line = take_number(symbol, "_l");
  }
  if (!line) return std::nullopt;
  return LoopSymbol{.function = std::string(symbol), .kind = kind, .line = *line};
}

/// Some versions of nvc put the source's path in front, after its length: "_8layers_c_pool" is "pool" in layers.c.
std::string_view without_path(std::string_view function) {
  if (!function.starts_with('_')) return function;
  // The path may start with a digit itself.
  for (std::size_t digits = 1; digits <= 4 && digits + 1 < function.size() && is_digit(function[digits]); ++digits) {
    const std::size_t end = 1 + digits + static_cast<std::size_t>(to_integer(function.substr(1, digits)).value_or(0));
    if (end + 1 >= function.size() || function[end] != '_') continue;
    const std::string_view path = function.substr(0, end);
    if (!code_suffix_of("a." + std::string(path.substr(path.rfind('_') + 1))).suffix.empty())
      return function.substr(end + 1);
  }
  return function;
}

}  // namespace

/// "__nv_static_25__c2de202b_4_a_cu_09d379b9__Z4statPf" is _Z4statPf in relocatable code; 25 is the hash's length.
std::string_view without_static_prefix(std::string_view symbol) {
  constexpr std::string_view lead = "__nv_static_";
  const auto digits = symbol.starts_with(lead) ? between(symbol, lead, "_") : std::nullopt;
  const auto length = digits ? to_integer(*digits) : std::nullopt;
  if (!digits || !length || *length < 0) return symbol;
  const std::size_t start = lead.size() + digits->size() + static_cast<std::size_t>(*length) + 2;
  return start < symbol.size() ? symbol.substr(start) : symbol;
}

bool is_version_namespace(std::string_view name) {
  if (name.starts_with("_INTERNAL_")) return true;
  return std::ranges::any_of(std::initializer_list<std::string_view>{"CUB_", "THRUST_", "_V_", "__"}, [&](auto lead) {
    return name.starts_with(lead) && name.size() > lead.size() && is_digit(name[lead.size()]);
  });
}

std::optional<LoopSymbol> parse_loop(std::string_view symbol) {
  constexpr std::string_view region_lead = "__omp_offloading_";
  constexpr std::string_view kernel_lead = "nvkernel_";
  if (symbol.starts_with(region_lead)) return parse_target_region(symbol.substr(region_lead.size()));
  std::optional<std::int64_t> line;
  std::string kind = "loop";
  if (symbol.starts_with(kernel_lead)) {
    symbol.remove_prefix(kernel_lead.size());
    if (symbol.ends_with('_')) symbol.remove_suffix(1);
    if (take_number(symbol, "_")) line = take_number(symbol, "L");
    if (!take_number(symbol, "_F")) return std::nullopt;
  } else if (symbol.ends_with("_gpu") || symbol.ends_with("_gpu__red")) {
    if (symbol.ends_with("__red")) kind = "reduction of loop";
    symbol = symbol.substr(0, symbol.rfind("_gpu"));
    line = take_number(symbol, "_");
  }
  if (!line) return std::nullopt;
  symbol = without_path(symbol);
  while (symbol.size() > 1 && symbol.ends_with('_') && !symbol.starts_with("_Z")) symbol.remove_suffix(1);
  return LoopSymbol{.function = std::string(symbol), .kind = kind, .line = *line};
}

}  // namespace regblame::targets::nvidia
