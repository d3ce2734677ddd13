#include "model/kernel.hpp"

#include <algorithm>
#include <cmath>

namespace regblame::inline model {

MetricValue value_of(const Kernel& kernel, Metric id) {
  const MetricSpec& spec = spec_of(id);
  if (spec.sum_of.empty()) return kernel[id];
  std::int64_t sum = 0;
  for (const Metric part : spec.sum_of) {
    const MetricValue& value = kernel[part];
    if (!value) return std::nullopt;
    sum += *value;
  }
  for (const Metric part : spec.plus_if_known) sum += kernel[part].value_or(0);
  return sum;
}

bool metrics_differ(const Kernel& one, const Kernel& other) {
  for (std::size_t row = 0; row < one.metrics.size(); ++row) {
    const Metric id{row};
    if (one[id] && other[id] && one[id] != other[id] && spec_of(id).is_compared) return true;
  }
  return false;
}

std::string metrics_key(const Kernel& kernel) {
  // A later metric counts only where it is known, so that older measurements keep their identities.
  std::string key;
  for (std::size_t row = 0; row < kernel.metrics.size(); ++row) {
    const Metric id{row};
    const MetricValue& value = kernel[id];
    if (!spec_of(id).identifies) continue;
    if (is_of_version_1(id)) {
      key += value ? std::to_string(*value) + " " : "? ";
    } else if (value) {
      key += spec_of(id).name + "=" + std::to_string(*value) + " ";
    }
  }
  return key;
}

std::optional<double> share_of_time(const Kernel& kernel) {
  if (kernel.in_run.all_nanoseconds <= 0) return std::nullopt;
  return static_cast<double>(total_of(kernel.in_run.launches).nanoseconds) /
         static_cast<double>(kernel.in_run.all_nanoseconds);
}

Launch total_of(const std::vector<Launch>& launches) {
  Launch total;
  double squares = 0;
  for (const Launch& launch : launches) {
    if (launch.count <= 0) continue;
    if (total.count == 0) total = {.threads = launch.threads, .dynamic_shared_bytes = launch.dynamic_shared_bytes};
    total.count += launch.count;
    total.nanoseconds += launch.nanoseconds;
    const auto count = static_cast<double>(launch.count);
    squares += count * (std::pow(launch.deviation, 2) + std::pow(static_cast<double>(launch.nanoseconds) / count, 2));
  }
  if (total.count == 0) return total;
  const auto count = static_cast<double>(total.count);
  total.deviation = std::llround(
      std::sqrt(std::max(squares / count - std::pow(static_cast<double>(total.nanoseconds) / count, 2), 0.0)));
  return total;
}

std::string unit_key_of(const Kernel& kernel) {
  return kernel.source + '\n' + kernel.variant + '\n';
}

Strings key_of(const Kernel& kernel) {
  return {unit_key_of(kernel), kernel.arch, kernel.symbol};
}

std::string_view name_of(Stage stage) {
  return stage == Stage::final ? "final" : "before_link";
}

std::string_view name_of(Basis basis) {
  constexpr std::string_view names[] = {"measured", "assumed", "replayed"};
  return names[static_cast<std::size_t>(basis)];
}

}  // namespace regblame::model
