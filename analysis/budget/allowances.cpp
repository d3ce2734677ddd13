#include "analysis/budget/allowances.hpp"

#include <algorithm>
#include <set>

#include "analysis/names/name.hpp"

namespace regblame::analysis {
namespace {

class Sources {
 public:
  explicit Sources(const SourceReader& read) : read_(read) {}

  const std::optional<std::string>& text_of(const std::string& path) {
    const auto [entry, is_new] = texts_.try_emplace(path);
    if (is_new && read_) entry->second = read_(path);
    return entry->second;
  }

 private:
  const SourceReader& read_;
  std::map<std::string, std::optional<std::string>> texts_;
};

/// Whether an allowance that is written for another file is this kernel's all the same: a header's kernel that is now
/// in one more file, or one that has left that file.
bool is_same_kernel(const Allowance& allowance, const Kernel& kernel, Sources& sources) {
  const KernelName name = parse_name(kernel.symbol);
  if (!name.positions.empty()) return false;
  if (allowance.kernel.symbol == kernel.symbol && !metrics_differ(allowance.kernel, kernel)) return true;
  return !contains(sources.text_of(allowance.kernel.source).value_or(name.leaf), name.leaf);
}

}  // namespace

std::vector<const Allowance*> allowances_of(const Kernels& kernels, const Budget& budget) {
  std::vector<const Allowance*> found(kernels.size());
  if (budget.allowances.empty()) return found;
  Kernels current;
  std::set<std::string> in_view;
  for (const Kernel& kernel : kernels) {
    current.push_back(as_in_lock(kernel));
    in_view.insert(kernel.source);
  }

  Sources sources(budget.read_source);
  Kernels listed;
  std::vector<const Allowance*> owners;
  std::multimap<std::pair<std::string, std::string>, const Allowance*> by_name;
  for (const Allowance& allowance : budget.allowances) {
    by_name.emplace(std::pair(allowance.kernel.arch, parse_name(allowance.kernel.symbol).readable), &allowance);
    // A file that is out of view may well have the kernel still.
    if (!in_view.contains(allowance.kernel.source) && sources.text_of(allowance.kernel.source)) continue;
    listed.push_back(allowance.kernel);
    owners.push_back(&allowance);
  }
  for (const KernelPair& pair : pair_kernels(listed, current, {budget.config.pairs}))
    found[pair.after] = owners[pair.before];

  for (std::size_t at = 0; at < current.size(); ++at) {
    if (found[at] != nullptr) continue;
    const Kernel& kernel = current[at];
    for (auto [namesake, end] = by_name.equal_range({kernel.arch, parse_name(kernel.symbol).readable}); namesake != end;
         ++namesake) {
      const Allowance& allowance = *namesake->second;
      const bool is_other_unit = allowance.kernel.source != kernel.source || allowance.kernel.variant != kernel.variant;
      const bool is_overload = allowance.kernel.symbol != kernel.symbol && in_view.contains(allowance.kernel.source);
      if (is_other_unit && !is_overload && is_same_kernel(allowance, kernel, sources)) found[at] = &allowance;
    }
  }
  return found;
}

}  // namespace regblame::analysis
