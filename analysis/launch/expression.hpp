#pragma once
// The value of an integer or dim3 expression. Whatever is not understood, or could wrap around, has none.

#include <array>
#include <functional>
#include <span>

#include "model/metrics.hpp"

namespace regblame::analysis {

using Code = std::span<const std::string>;

/// A number is its x alone.
struct Extent {
  std::array<std::int64_t, 3> sizes{0, 1, 1};
  bool is_dim3 = false;

  bool operator==(const Extent&) const = default;
};

struct Names {
  /// "N", or "Config::N".
  std::function<std::optional<Extent>(const std::string& name)> value;
  /// What a typedef means, as its words with blanks between them. The name itself if it is none.
  std::function<std::string(const std::string& name)> type = [](const std::string& name) { return name; };
};

std::optional<Extent> evaluate(Code code, const Names& names);
MetricValue evaluate_number(Code code, const Names& names);

/// One of 32 bits or more.
bool is_integer_type(const std::string& type);

/// Where the bracket at `open` is closed; the size of `code` if it is not.
std::size_t closing_of(Code code, std::size_t open);

/// Cut at the commas outside all brackets, those of templates too.
std::vector<Code> items_of(Code code);

}  // namespace regblame::analysis
