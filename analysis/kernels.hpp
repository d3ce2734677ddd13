#pragma once
// The kernels of a compile, as the rest of regblame takes them.

#include "model/measurement.hpp"

namespace regblame::analysis {

/// Fills in what a kernel takes from its measurement.
Kernels described(Kernels kernels, const Measurement& measurement, const std::string& variant, bool assumed);

}  // namespace regblame::analysis
