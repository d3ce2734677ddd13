#pragma once
// What a kernel's assembly holds, by source line.

#include <vector>

#include "model/explanation.hpp"

namespace regblame::inline model {

/// The operations that are counted apart.
enum class Operation : std::size_t { fp64, int64, division, printf, call, load, store };
inline constexpr std::size_t operation_count = 7;

/// The instructions that one place in the source has in one loop of the assembly.
struct CodePart {
  std::vector<SourceLine> lines;  ///< the user's: where it was written, then each call that it was inlined through
  std::size_t loop = 0;           ///< the innermost, from 1; 0 outside any
  std::int64_t instructions = 0;
  std::vector<std::int64_t> operations = std::vector<std::int64_t>(operation_count);
  /// How often each opcode occurs that moves data or computes with floats. Unrolling multiplies these.
  std::vector<std::int64_t> repeats{};

  std::int64_t count(Operation operation) const { return operations.at(static_cast<std::size_t>(operation)); }
};

/// With the user's functions that it calls.
struct KernelCode {
  std::string symbol;
  std::vector<CodePart> parts{};
  std::vector<std::vector<SourceLine>> loops{};  ///< for each, the lines of the branch that closes it
  std::int64_t local_bytes = 0;                  ///< of arrays and structs, before any spill
  MetricValue most_threads{};                    ///< these three are its launch bounds
  MetricValue least_blocks{};
  MetricValue most_registers{};
};

}  // namespace regblame::model
