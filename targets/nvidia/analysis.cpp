#include "targets/nvidia/analysis.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "model/sets.hpp"
#include "model/tokens.hpp"

namespace regblame::targets::nvidia {
namespace {

bool touches_local(const Instruction& instruction) {
  return instruction.opcode.starts_with("STL") || instruction.opcode.starts_with("LDL");
}

std::int64_t bytes_moved(const Instruction& instruction) {
  for (const auto& [suffix, bytes] :
       {std::pair(".128", 16), std::pair(".64", 8), std::pair("16", 2), std::pair("U8", 1), std::pair("S8", 1)}) {
    if (contains(instruction.opcode, suffix)) return bytes;
  }
  return 4;
}

/// A spill slot is at a fixed distance from the stack pointer.
bool has_fixed_address(const Instruction& instruction) {
  return contains(instruction.operands, "[R1]") || contains(instruction.operands, "[R1+");
}

bool is_library_function(const std::string& name) {
  return name.starts_with("__internal_") || name.starts_with("__cuda_");
}

class Analyser {
 public:
  Analyser(const std::vector<Instruction>& code, const LineReader& read) : read_(read) {
    for (const Instruction& instruction : code) {
      if (instruction.callee.empty()) continue;
      first_calls_.emplace(instruction.callee, &instruction);
      callees_[instruction.function].insert(instruction.callee);
    }
  }

  /// The innermost line that is the user's. The library's slow paths have none, and go to the line that calls them.
  LineCount locate(const Instruction& instruction) const {
    const auto call = instruction.lines.empty() ? first_calls_.find(instruction.function) : first_calls_.end();
    const std::vector<SourceLine>& lines = call != first_calls_.end() ? call->second->lines : instruction.lines;
    if (lines.empty()) return {};
    const auto own =
        std::ranges::find_if(lines, [&](const SourceLine& location) { return read_(location).has_value(); });
    const SourceLine& location = own != lines.end() ? *own : lines.front();
    return {location, location != lines.back() ? std::optional(lines.back()) : std::nullopt, 0, 0, instruction.in_loop};
  }

  LocalUse use_of(const Instruction& instruction) const {
    if (is_library_function(instruction.function)) return LocalUse::math_slow_path;
    const std::string text = read_(locate(instruction).location).value_or("");
    bool trigonometry = false;
    for (const Token& token : tokens_of(text)) {
      if (token.text == "printf" || token.text == "assert") return LocalUse::printf_arguments;
      for (const std::string name : {"sin", "cos", "tan", "sincos", "j0", "j1", "jn", "y0", "y1", "yn"}) {
        trigonometry = trigonometry || ((token.text == name || token.text == name + "f") &&
                                        contains(text, std::string(token.text) + "("));
      }
    }
    if (trigonometry) return LocalUse::math_slow_path;
    return !instruction.function.empty() && has_fixed_address(instruction) ? LocalUse::call_frame : LocalUse::array;
  }

  Strings recursive_functions() const {
    Strings found;
    const auto callees_of = [&](const std::string& caller) {
      return callees_.contains(caller) ? callees_.at(caller) : std::set<std::string>{};
    };
    for (const auto& [function, direct] : callees_) {
      if (reachable(direct, callees_of).contains(function)) found.push_back(readable_name(function));
    }
    return found;
  }

 private:
  const LineReader& read_;
  std::map<std::string, const Instruction*> first_calls_;
  std::map<std::string, std::set<std::string>> callees_;
};

std::vector<LineCount> largest_first(const std::map<SourceLine, LineCount>& by_line) {
  std::vector<LineCount> counts;
  for (const auto& [location, count] : by_line) {
    if (count.count > 0 && !location.file.empty()) counts.push_back(count);
  }
  std::ranges::stable_sort(counts, std::greater(), &LineCount::count);
  return counts;
}

}  // namespace

Analysis analyse(const Kernel& kernel, const std::vector<Instruction>& code, const std::set<std::uint32_t>& marked,
                 const LineReader& read) {
  const Analyser analyser(code, read);
  const std::int64_t reported = value_of(kernel, metric::spill_bytes).value_or(0);
  Analysis analysis;
  std::map<SourceLine, LineCount> pressure;
  std::map<SourceLine, LineCount> spills;
  for (const Instruction& instruction : code) {
    LineCount here = analyser.locate(instruction);
    here.count = instruction.live_registers;
    if (here.count > pressure[here.location].count) pressure[here.location] = here;
    if (!touches_local(instruction)) continue;
    if (reported <= 0 || !(marked.empty() ? has_fixed_address(instruction) : marked.contains(instruction.offset))) {
      if (here.location.file.empty()) continue;
      const LocalUse use = analyser.use_of(instruction);
      analysis.other_local_uses[use].insert(here.location);
      if (use == LocalUse::array && !has_fixed_address(instruction)) analysis.run_time_indexes.insert(here.location);
      continue;
    }
    here.count = 0;
    LineCount& line = spills.try_emplace(here.location, here).first->second;
    line.count += bytes_moved(instruction);
    line.store_bytes += instruction.opcode.starts_with("STL") ? bytes_moved(instruction) : 0;
    line.in_loop = line.in_loop || instruction.in_loop;
  }
  analysis.pressure = largest_first(pressure);
  analysis.spills = largest_first(spills);

  std::int64_t listed = 0;
  for (const LineCount& line : analysis.spills) listed += line.count;
  if (reported > 0 && listed != reported) {
    analysis.notes.push_back(
        fmt::format("The lines add up to {} bytes of spills, and ptxas reports {}: a difference of {}. {}", listed,
                    reported, listed - reported,
                    marked.empty() ? "This cubin marks no spills, so every access to a fixed stack slot was counted."
                                   : "The rest has no line, or is in a function that is compiled apart."));
  }
  if (const Strings recursive = analyser.recursive_functions(); !recursive.empty()) {
    analysis.notes.push_back(
        fmt::format("Recursion in {}: the stack's true size is unknown. If the kernel overflows it, raise "
                    "cudaLimitStackSize with cudaDeviceSetLimit.",
                    join(recursive, ", ")));
  }
  return analysis;
}

}  // namespace regblame::targets::nvidia
