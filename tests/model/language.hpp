#pragma once
// The CUDA that the stand-in compiler understands. It ignores every other line, launch sites among them.
//
//   #include "FILE"
//   #define NAME NUMBER
//   __global__ void KERNEL() { live(SUM); registers(SUM); stack(SUM); }
//
// A sum is of numbers and macros. Each live value over 40 is four bytes of spills.

#include <functional>
#include <map>
#include <string>

namespace regblame::model_test {

struct CompileOptions {
  std::map<std::string, int> macros;
  int toolkit = 1;
  bool is_debug = false;
};

struct CompiledKernel {
  int spills = 0;
  int registers = 0;
  int stack = 0;
};

using HeaderReader = std::function<std::string(const std::string& name)>;

/// The kernels of a source, by name.
std::map<std::string, CompiledKernel> compile(const std::string& source, CompileOptions options,
                                              const HeaderReader& read);

}  // namespace regblame::model_test
