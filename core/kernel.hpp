#pragma once
// A kernel's figures for one architecture.

#include "core/text.hpp"

namespace regblame::core {

/// Empty where the compiler did not say. Unknown is not 0.
using Figure = std::optional<std::int64_t>;

/// Relocatable code gets its true registers, stack and shared memory only at the device link.
enum class Stage { final, before_link };

/// How far figures can be trusted to be those of the state that they are shown for.
enum class Basis {
  measured,
  assumed,   ///< the same inputs were compiled under other build files, whose flags may differ
  replayed,  ///< made by backfill, with the flags of that day
};

struct Kernel {
  std::string symbol;
  std::string arch;  ///< empty if the report named none
  Figure registers;
  Figure stack_bytes;  ///< with its callees' frames, where the compiler adds them up
  Figure spill_store_bytes;
  Figure spill_load_bytes;
  Figure shared_bytes;
  Figure constant_bytes;
  Figure local_bytes;
  Figure barriers;
  Figure frame_bytes;         ///< its own frame
  Figure callee_spill_bytes;  ///< stores and loads of the functions that it calls
  Figure launch_bound;        ///< the threads of its __launch_bounds__
  Strings notes;
  Stage stage = Stage::final;

  // Filled in from the measurement that holds the kernel.
  std::string source;
  std::string variant;  ///< the output, where one source is built in several ways
  std::string toolchain;
  Basis basis = Basis::measured;
  bool debug = false;
  bool link_failed = false;

  bool operator==(const Kernel&) const = default;
};

using Kernels = std::vector<Kernel>;

/// In the order of the database's columns and of an export's fields.
inline constexpr Figure Kernel::*stored_figures[] = {
    &Kernel::registers,    &Kernel::stack_bytes,        &Kernel::spill_store_bytes, &Kernel::spill_load_bytes,
    &Kernel::shared_bytes, &Kernel::constant_bytes,     &Kernel::local_bytes,       &Kernel::barriers,
    &Kernel::frame_bytes,  &Kernel::callee_spill_bytes, &Kernel::launch_bound};

enum class Metric { registers, spill_bytes, stack_bytes, shared_bytes };
inline constexpr Metric all_metrics[] = {Metric::registers, Metric::spill_bytes, Metric::stack_bytes,
                                         Metric::shared_bytes};

/// Spills are stores plus loads, the callees' too.
Figure value_of(const Kernel& kernel, Metric metric);

/// Whether registers, stack, spills or shared memory are known to differ.
bool figures_differ(const Kernel& one, const Kernel& other);

/// All the figures as one key. Unlike figures_differ(), it tells by constant memory and barriers too.
std::string figures_key(const Kernel& kernel);

std::string_view name_of(Metric metric);
std::string_view name_of(Stage stage);
std::string_view name_of(Basis basis);

/// Also takes the short forms, such as "spills". Throws on anything else.
Metric parse_metric(std::string_view name);

/// "72 registers", "16 bytes of stack".
std::string quantity(Metric metric, std::int64_t value);

/// "sm_80" for "80", "8.0" and "SM_80" too.
std::string canonical_arch(std::string_view typed);

/// 90 for "sm_90a".
std::optional<int> arch_number(std::string_view arch);

}  // namespace regblame::core
