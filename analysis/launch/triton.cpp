#include "analysis/launch/triton.hpp"

#include <nlohmann/json.hpp>

#include "model/occupancy.hpp"

namespace regblame::analysis {

std::optional<LaunchShape> launch_in_metadata(std::string_view text) {
  const nlohmann::json metadata = nlohmann::json::parse(text, nullptr, false);
  const auto number_at = [&](const char* path) -> MetricValue {
    constexpr std::uint64_t largest = 1 << 30;
    const nlohmann::json::json_pointer pointer(path);
    if (!metadata.contains(pointer) || !metadata[pointer].is_number_unsigned() || metadata[pointer] > largest)
      return std::nullopt;
    return metadata[pointer].get<std::int64_t>();
  };
  const MetricValue warps = number_at("/num_warps");
  const std::int64_t lanes = number_at("/target/warp_size").value_or(number_at("/warp_size").value_or(32));
  if (!warps || *warps * lanes < 1 || *warps * lanes > largest_block) return std::nullopt;
  return LaunchShape{.threads = *warps * lanes, .dynamic_shared_bytes = number_at("/shared")};
}

}  // namespace regblame::analysis
