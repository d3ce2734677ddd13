#include "core/kernel.hpp"

#include <algorithm>

namespace regblame::core {

Figure value_of(const Kernel& kernel, FigureId id) {
  const FigureSpec& spec = spec_of(id);
  if (spec.sum_of.empty()) return kernel[id];
  std::int64_t sum = 0;
  for (const FigureId part : spec.sum_of) {
    const Figure& value = kernel[part];
    if (!value) return std::nullopt;
    sum += *value;
  }
  for (const FigureId part : spec.plus_if_known) sum += kernel[part].value_or(0);
  return sum;
}

bool figures_differ(const Kernel& one, const Kernel& other) {
  for (std::size_t row = 0; row < one.figures.size(); ++row) {
    const FigureId id{row};
    if (one[id] && other[id] && one[id] != other[id] && spec_of(id).is_compared) return true;
  }
  return false;
}

std::string figures_key(const Kernel& kernel) {
  // A later figure counts only where it is known, so that older measurements keep their identities.
  std::string key;
  for (std::size_t row = 0; row < kernel.figures.size(); ++row) {
    const FigureId id{row};
    const Figure& value = kernel[id];
    if (!spec_of(id).identifies) continue;
    if (is_of_version_1(id)) {
      key += value ? std::to_string(*value) + " " : "? ";
    } else if (value) {
      key += spec_of(id).name + "=" + std::to_string(*value) + " ";
    }
  }
  return key;
}

std::string_view name_of(Stage stage) {
  return stage == Stage::final ? "final" : "before_link";
}

std::string_view name_of(Basis basis) {
  constexpr std::string_view names[] = {"measured", "assumed", "replayed"};
  return names[static_cast<std::size_t>(basis)];
}

}  // namespace regblame::core
