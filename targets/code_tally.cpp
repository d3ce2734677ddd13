#include "targets/code_tally.hpp"

#include <algorithm>
#include <set>

#include "model/sets.hpp"

namespace regblame::targets {
namespace {

class UserLines {
 public:
  explicit UserLines(const UserFile& user_file) : user_file_(user_file) {}

  std::vector<SourceLine> of(const Counted& instruction) {
    std::vector<SourceLine> lines;
    for (const SourceLine& line : instruction.lines) {
      const auto [name, is_new] = names_.try_emplace(line.file);
      if (is_new) name->second = user_file_(line.file).value_or("");
      if (!name->second.empty() && line.line > 0) lines.push_back({name->second, line.line});
    }
    return lines;
  }

 private:
  const UserFile& user_file_;
  std::map<std::string, std::string> names_;
};

void add_function(KernelCode& code, const AssemblyFunction& function, UserLines& user_lines) {
  const std::vector<Counted>& instructions = function.instructions;
  code.local_bytes += function.head.local_bytes;

  // A loop is the code between a label and a branch back to it. An inner one is closed first, and keeps its own.
  std::vector<std::size_t> loop_of(instructions.size());
  for (std::size_t at = 0; at < instructions.size(); ++at) {
    const auto label = function.labels.find(instructions[at].branch_target);
    if (label == function.labels.end() || label->second > at) continue;
    code.loops.push_back(user_lines.of(instructions[at]));
    std::replace(&loop_of[label->second], &loop_of[at] + 1, std::size_t{0}, code.loops.size());
  }

  struct Sums {
    CodePart part;
    std::map<std::string, std::int64_t> opcodes;
  };
  std::map<std::pair<std::vector<SourceLine>, std::size_t>, Sums> places;
  for (std::size_t at = 0; at < instructions.size(); ++at) {
    Sums& sums = places[{user_lines.of(instructions[at]), loop_of[at]}];
    ++sums.part.instructions;
    for (const Operation operation : instructions[at].operations)
      ++sums.part.operations.at(static_cast<std::size_t>(operation));
    if (instructions[at].repeats_when_unrolled) ++sums.opcodes[instructions[at].opcode];
  }
  for (auto& [place, sums] : places) {
    std::tie(sums.part.lines, sums.part.loop) = place;
    for (const auto& [opcode, count] : sums.opcodes) sums.part.repeats.push_back(count);
    code.parts.push_back(std::move(sums.part));
  }
}

}  // namespace

std::vector<KernelCode> tally_kernels(const std::vector<AssemblyFunction>& functions, const UserFile& user_file) {
  UserLines user_lines(user_file);
  // A library's function, such as the slow path of a division, has no line of the user's. Only its calls count.
  std::map<std::string, const AssemblyFunction*> own;
  for (const AssemblyFunction& function : functions) {
    const auto is_users = [&](const Counted& instruction) { return !user_lines.of(instruction).empty(); };
    if (function.is_kernel || std::ranges::any_of(function.instructions, is_users))
      own[function.head.symbol] = &function;
  }
  const auto callees_of = [&](const std::string& symbol) {
    Strings callees;
    for (const Counted& instruction : own.at(symbol)->instructions) {
      if (own.contains(instruction.callee) && !own.at(instruction.callee)->is_kernel)
        callees.push_back(instruction.callee);
    }
    return callees;
  };

  std::vector<KernelCode> kernels;
  for (const AssemblyFunction& function : functions) {
    if (!function.is_kernel) continue;
    KernelCode& code = kernels.emplace_back(function.head);
    code.local_bytes = 0;
    for (const std::string& symbol : reachable(std::set{function.head.symbol}, callees_of))
      add_function(code, *own.at(symbol), user_lines);
  }
  return kernels;
}

}  // namespace regblame::targets
