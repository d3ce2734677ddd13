#pragma once
// Tables of kernels and of changes, worst first.

#include <map>
#include "analysis/history/answers.hpp"
#include "analysis/launch/block_size.hpp"
#include "analysis/occupancy.hpp"
#include "output/format/table.hpp"

namespace regblame::output {

/// The size to show for a kernel; `before` may be null.
using BlockSizes = std::function<analysis::BlockSize(const Kernel& kernel, const Kernel* before)>;

analysis::BlockSize block_size_of(const analysis::Change& change, const BlockSizes& block_size);

/// Greater for what matters more: by its harm, then by its share of a run's time.
std::pair<analysis::Harm, double> weight_of(const Kernel& before, const Kernel& after, const BlockSizes& block_size);

/// With nothing worse to show, so many harmless changes are shown in full.
inline constexpr std::size_t most_harmless_shown = 3;

/// "2 more kernels grew at no cost in occupancy: a 8 -> 12, b 20 -> 24"
std::string harmless_line(const Strings& steps);

/// Each key is worked out once. Equals keep their order.
template <class Item, class KeyOf>
void sort_by_key_descending(std::vector<Item>& items, KeyOf key_of_item) {
  std::multimap<std::invoke_result_t<KeyOf, const Item&>, Item, std::greater<>> sorted;
  for (Item& item : items) {
    auto key = key_of_item(item);
    sorted.emplace(std::move(key), std::move(item));
  }
  items.clear();
  for (auto& [key, item] : sorted) items.push_back(std::move(item));
}

void sort_worst_first(Kernels& kernels);
void sort_worst_first(std::vector<analysis::Change>& changes, const BlockSizes& block_size);

/// What a table of kernels shows after their metrics.
struct MoreColumns {
  std::function<std::vector<Column>(const Kernel& first)> titles{};
  std::function<std::vector<Cell>(const Kernel& kernel)> cells{};
};

/// With `grouped`, a template with many instances shows its worst, and a summary of the rest.
void print_kernels(const Kernels& kernels, Format format, bool grouped, const MoreColumns& more = {});

/// With `grouped`, instances that did not get worse are summed up, and harmless growth is folded into a line.
void print_changes(const std::vector<analysis::Change>& changes, Format format, const BlockSizes& block_size,
                   bool grouped);

/// "2 kernels grew (1 lost occupancy), 1 shrank, 3 new, 40 unchanged"
std::string totals_of(const analysis::Comparison& comparison, const BlockSizes& block_size);

bool got_worse(const analysis::Change& change);

}  // namespace regblame::output
