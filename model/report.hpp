#pragma once
// What a compiler and its device linker said of one command.

#include "model/kernel.hpp"

namespace regblame::inline model {

/// A device function that was compiled apart from the kernels that call it.
struct DeviceFunction {
  std::string symbol;
  std::string arch;
  std::int64_t frame_bytes = 0;
  std::int64_t spill_bytes = 0;
};

struct Report {
  Kernels compiled;
  Kernels linked;
  std::vector<DeviceFunction> functions;
  /// For each run of the assembler, the index in `compiled` of its first kernel. None at all means "not measured".
  std::vector<std::size_t> modules;
  /// Lines of parallel jobs were mixed. What could belong to either kernel was left unknown.
  bool mixed = false;
  std::string link_error{};  ///< the linker's first
  std::string problem{};     ///< why the metrics could not be read, where that is known
};

/// Which reports the user's own command would have printed.
struct ShownReports {
  bool of_compile = false;
  bool of_link = false;
};

}  // namespace regblame::model
