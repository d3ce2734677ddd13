#include "targets/amd/instructions.hpp"

#include <algorithm>

#include "model/text.hpp"
#include "targets/amd/assembly.hpp"
#include "targets/code_tally.hpp"

namespace regblame::targets::amd {
namespace {

/// From the comment on a .loc: "; a.h:8:46 @[ a.hip:11:7 ]".
std::vector<SourceLine> lines_in(std::string_view comment) {
  std::vector<SourceLine> lines;
  for (const std::string& part : split(replace_all(comment, " @[ ", "\n"), "\n")) {
    const std::size_t column = part.rfind(':');
    const std::size_t line =
        column == std::string::npos || column == 0 ? std::string::npos : part.rfind(':', column - 1);
    if (line == std::string::npos) continue;
    const std::size_t start = std::min(part.find_first_not_of("; "), line);
    lines.push_back(
        {part.substr(start, line - start), to_integer(part.substr(line + 1, column - line - 1)).value_or(0)});
  }
  return lines;
}

void classify(Counted& instruction) {
  const std::string& opcode = instruction.opcode;
  const bool is_private = opcode.starts_with("scratch_") || opcode.starts_with("buffer_");
  const bool loads = !is_private && (contains(opcode, "_load") || opcode.starts_with("ds_read"));
  const bool stores =
      !is_private && (contains(opcode, "_store") || contains(opcode, "_atomic") || opcode.starts_with("ds_write"));
  const bool computes = opcode.starts_with("v_") && !opcode.starts_with("v_mov");

  std::vector<Operation>& operations = instruction.operations;
  if (loads) operations.push_back(Operation::load);
  if (stores) operations.push_back(Operation::store);
  if (computes && contains(opcode, "_f64")) operations.push_back(Operation::fp64);
  if (computes && (contains(opcode, "_u64") || contains(opcode, "_i64") || contains(opcode, "_b64") ||
                   opcode.starts_with("v_addc")))
    operations.push_back(Operation::int64);
  // Each ends or begins the sequence for one division.
  if (opcode.starts_with("v_div_fixup") || opcode.starts_with("v_rcp_iflag")) operations.push_back(Operation::division);
  instruction.repeats_when_unrolled = loads || stores || (computes && contains(opcode, "_f"));
}

}  // namespace

std::vector<KernelCode> read_instructions(std::string_view text, const UserFile& user_file) {
  std::vector<AssemblyFunction> functions;
  std::vector<SourceLine> lines;
  std::string address_taken;  // of the function that is called next
  bool is_in_function = false;
  for (const std::string_view whole : lines_of(text)) {
    const std::size_t semicolon = std::min(whole.find(';'), whole.size());
    const std::string_view comment = whole.substr(semicolon);
    const Strings words = split(whole.substr(0, semicolon), " \t\r\n,");
    if (words.size() > 2 && words[0] == ".type" && words[2] == "@function") {
      functions.push_back({.head = {.symbol = words[1]}});
      is_in_function = true;
      lines.clear();
    }
    if (words.empty() || !is_in_function) continue;
    AssemblyFunction& function = functions.back();
    if (words[0] == ".size" || words[0] == ".amdhsa_kernel") {
      is_in_function = false;
    } else if (words[0] == ".loc") {
      lines = lines_in(comment);
    } else if (words[0].ends_with(':')) {
      function.labels[words[0].substr(0, words[0].size() - 1)] = function.instructions.size();
    } else if (!words[0].starts_with('.') && words[0] != "s_waitcnt" && words[0] != "s_nop") {
      if (contains(words.back(), "@rel32@lo") || contains(words.back(), "@gotpcrel32@lo"))
        address_taken = words.back().substr(0, words.back().find('@'));
      if (contains(comment, "Spill") || contains(comment, "Reload")) continue;  // an effect, and no cause
      Counted& instruction = function.instructions.emplace_back(Counted{.opcode = words[0], .lines = lines});
      classify(instruction);
      if (contains(words[0], "branch")) instruction.branch_target = words.back();
      if (words[0].starts_with("s_swap")) {
        instruction.callee = address_taken;
        instruction.operations.push_back(contains(address_taken, "printf") ? Operation::printf : Operation::call);
      }
    }
  }
  for (const Kernel& kernel : parse_assembly(text).kernels) {
    const auto function =
        std::ranges::find(functions, kernel.symbol, [](const AssemblyFunction& one) { return one.head.symbol; });
    if (function == functions.end()) continue;
    function->is_kernel = true;
    function->head.most_threads = kernel[metric::launch_bound];
    // Beside spills, the scratch does not tell how much is arrays.
    if (kernel[metric::vgpr_spills] == 0) function->head.local_bytes = kernel[metric::stack_bytes].value_or(0);
  }
  return tally_kernels(functions, user_file);
}

}  // namespace regblame::targets::amd
