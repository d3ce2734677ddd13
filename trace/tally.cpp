#include "trace/tally.hpp"

#include <algorithm>
#include <cmath>
#include <sstream>

namespace regblame::trace {

void Tally::add(const KernelRecord& record) {
  constexpr std::size_t most_exact_shapes = 256;
  constexpr int kib = 1024;
  if (record.kind != concurrent_kernel_kind || record.name == nullptr) return;
  if (record.start == 0 || record.end <= record.start) {
    add_problem("a launch had not ended when the program did, and is left out");
    return;
  }
  auto kernel = kernels_.find(std::string_view(record.name));
  if (kernel == kernels_.end()) kernel = kernels_.try_emplace(record.name).first;
  Shape shape{record.device, record.registers, record.static_shared_bytes,
              record.block[0] * record.block[1] * record.block[2], record.dynamic_shared_bytes};
  if (kernel->second.size() >= most_exact_shapes && !kernel->second.contains(shape))
    std::get<4>(shape) = (record.dynamic_shared_bytes + kib - 1) / kib * kib;
  Sums& sums = kernel->second[shape];
  const std::uint64_t nanoseconds = record.end - record.start;
  ++sums.count;
  sums.nanoseconds += nanoseconds;
  sums.squares += static_cast<long double>(nanoseconds) * static_cast<long double>(nanoseconds);
}

std::string Tally::text() const {
  std::ostringstream text;
  for (std::size_t number = 0; number < gpus_.size(); ++number)
    text << "gpu " << number << ' ' << gpus_[number].capability << ' ' << gpus_[number].name << '\n';
  for (const std::string& problem : problems_) text << "problem " << problem << '\n';
  for (const auto& [symbol, shapes] : kernels_) {
    for (const auto& [shape, sums] : shapes) {
      const auto count = static_cast<long double>(sums.count);
      const long double mean = static_cast<long double>(sums.nanoseconds) / count;
      text << "kernel ";
      std::apply([&](auto... numbers) { ((text << numbers << ' '), ...); }, shape);
      text << sums.count << ' ' << sums.nanoseconds << ' '
           << std::llround(std::sqrt(std::max(sums.squares / count - mean * mean, 0.0L))) << ' ' << symbol << '\n';
    }
  }
  return text.str();
}

}  // namespace regblame::trace
