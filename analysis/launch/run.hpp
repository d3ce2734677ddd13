#pragma once
// What a program launched on one kind of GPU.

#include "model/kernel.hpp"

namespace regblame::analysis {

struct RunKernel {
  std::string symbol;
  std::int64_t registers = 0;     ///< as the driver allots them, which may be more than the compiler's
  std::int64_t shared_bytes = 0;  ///< static
  std::vector<Launch> launches{};
};

struct Run {
  std::int64_t time = 0;  ///< when it began
  Digest id;
  std::string gpu;
  std::string arch;
  std::vector<RunKernel> kernels;
  /// The measurements that held its kernels when it was taken in, and those of them that it was surely made with.
  std::vector<Digest> tied_to;
  std::vector<Digest> made_with;
};

struct Trace {
  std::vector<Run> runs;  ///< one for each kind of GPU
  Strings problems;
  std::size_t processes = 0;
};

/// Adds up the files that the library of trace/ wrote, one for each process.
Trace read_traces(const Strings& files, std::int64_t time);

/// Adds to those of the same shape.
void add_launch(std::vector<Launch>& launches, const Launch& launch);

std::int64_t nanoseconds_of(const Run& run);

/// Whether a kernel with these metrics can be the one that ran.
bool could_have_run(const Kernel& kernel, const RunKernel& ran);

/// Of one kernel's architectures, the one whose code that GPU runs; null if it has none.
const Kernel* kernel_for_gpu(const std::vector<const Kernel*>& kernels, const std::string& gpu_arch);

}  // namespace regblame::analysis
