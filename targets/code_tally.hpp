#pragma once
// Adds up the instructions of an assembly file, whoever's it is.

#include <map>

#include "model/target.hpp"

namespace regblame::targets {

struct Counted {
  std::string opcode;
  std::vector<SourceLine> lines;  ///< with the paths that the assembly has
  std::vector<Operation> operations{};
  bool repeats_when_unrolled = false;
  std::string branch_target{};
  std::string callee{};
};

struct AssemblyFunction {
  KernelCode head;  ///< its name, and what its directives say
  bool is_kernel = false;
  std::vector<Counted> instructions{};
  std::map<std::string, std::size_t> labels{};  ///< each with the number of the instruction that follows it
};

std::vector<KernelCode> tally_kernels(const std::vector<AssemblyFunction>& functions, const UserFile& user_file);

}  // namespace regblame::targets
