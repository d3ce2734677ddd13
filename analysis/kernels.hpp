#pragma once
// The kernels of a compile, as the rest of regblame takes them.

#include <map>
#include <span>

#include "model/measurement.hpp"

namespace regblame::analysis {

/// Fills in what a kernel takes from its measurement.
Kernels described(Kernels kernels, const Measurement& measurement, const std::string& variant, bool assumed);

/// Finds a kernel again among those of another compile, where the hashes in its symbol may differ.
class KernelFinder {
 public:
  /// `kernels` must outlive this object.
  explicit KernelFinder(std::span<const Kernel> kernels) : kernels_(kernels) {}

  /// By its symbol, else by its signature; on any architecture if `wanted` names none. Null if it is not there.
  const Kernel* find(const Kernel& wanted);
  /// Failing that, the only one of its name: it may have other parameters there.
  const Kernel* find_by_name(const Kernel& wanted);

 private:
  std::span<const Kernel> kernels_;
  std::multimap<std::string, const Kernel*> by_signature_;  ///< filled when a symbol is first missed
};

/// Gives recompiled kernels what is known of the launches of the same kernels among `recorded`.
void copy_launches(const Kernels& recorded, std::span<Kernel> kernels);

}  // namespace regblame::analysis
