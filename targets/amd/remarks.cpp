#include "targets/amd/remarks.hpp"

#include <algorithm>

namespace regblame::targets::amd {
namespace {

struct Label {
  std::string_view text;
  Metric id;
};

constexpr Label labels[] = {
    {" TotalSGPRs: ", metric::sgprs},
    {" SGPRs: ", metric::sgprs},
    {" VGPRs: ", metric::registers},
    {" AGPRs: ", metric::agprs},
    {" ScratchSize [bytes/lane]: ", metric::stack_bytes},
    {" ScratchSize [bytes/thread]: ", metric::stack_bytes},
    {" Occupancy [waves/SIMD]: ", metric::stated_waves},
    {" SGPRs Spill: ", metric::sgpr_spills},
    {" VGPRs Spill: ", metric::vgpr_spills},
    {" LDS Size [bytes/block]: ", metric::shared_bytes},
};

struct Block {
  Kernel kernel;
  std::vector<Metric> seen;
};

/// The word after a label.
std::optional<std::string> value_after(const std::string& line, std::string_view label) {
  const std::size_t at = line.find(label);
  if (at == std::string::npos) return std::nullopt;
  const std::size_t start = at + label.size();
  return line.substr(start, line.find(" [-R", start) - start);
}

/// "k.hip:3:1:", by which the lines of parallel jobs are told apart. A log's own prefix may differ from line to line.
std::string place_of(const std::string& line, std::string_view label) {
  Strings words = split(line.substr(0, line.find(label)), " ");
  std::erase(words, "remark:");
  return words.empty() || !words.back().ends_with(':') ? "" : words.back();
}

}  // namespace

Inspection parse_remarks(std::string_view text) {
  constexpr std::string_view name_label = " Function Name: ";
  constexpr std::size_t longest_number = 12;
  Inspection found;
  std::vector<Block> blocks;
  std::map<std::string, std::size_t> open;
  if (!contains(text, "GPRs")) return found;
  while (!text.empty()) {
    const std::string line = " " + plain_line(take_log_line(text));
    if (const auto symbol = value_after(line, name_label)) {
      open[place_of(line, name_label)] = blocks.size();
      blocks.emplace_back().kernel.symbol = *symbol;
    }
    constexpr std::string_view dynamic_label = " Dynamic Stack: True";
    if (const auto place = contains(line, dynamic_label) ? open.find(place_of(line, dynamic_label)) : open.end();
        place != open.end())
      blocks[place->second].kernel.notes.emplace_back(dynamic_stack_note);
    for (const Label& label : labels) {
      const auto value = value_after(line, label.text);
      if (!value) continue;
      const auto [place, is_nameless] = open.try_emplace(place_of(line, label.text), blocks.size());
      Block& block = is_nameless ? blocks.emplace_back() : blocks[place->second];
      const bool is_repeated = std::ranges::count(block.seen, label.id) > 0;
      found.mixed = found.mixed || is_repeated;
      if (!is_repeated) block.seen.push_back(label.id);
      // Where a callee is not known yet, it prints a formula.
      block.kernel[label.id] = is_repeated || value->size() > longest_number ? std::nullopt : to_integer(*value);
    }
  }
  for (Block& block : blocks) {
    const auto has = [&](Metric id) { return std::ranges::count(block.seen, id) > 0; };
    if (has(metric::vgpr_spills) && !has(metric::shared_bytes) && !block.kernel.symbol.empty()) {
      ++found.device_functions;  // only a kernel has LDS
    } else {
      if (block.kernel[metric::agprs] > 0)
        block.kernel.notes.emplace_back(
            "remarks count VGPRs without the AGPRs, and from gfx90a on an object with them");
      found.contexts[0] = {};  // so that they stay in the log's order
      found.kernels.push_back(std::move(block.kernel));
    }
  }
  return found;
}

}  // namespace regblame::targets::amd
