#include "targets/amd/assembly.hpp"

#include <nlohmann/json.hpp>
#include <set>
#include <utility>

#include "model/text.hpp"
#include "targets/amd/metadata.hpp"

namespace regblame::targets::amd {
namespace {

std::string last_word(const std::string& line) {
  const Strings words = split(line, " \t\r\n\"'");
  return words.empty() ? "" : words.back();
}

/// The list "amdhsa.kernels" of the YAML. The keys of a kernel's arguments are indented further than its own.
Kernels from_metadata(const Strings& lines, const std::string& arch) {
  std::vector<nlohmann::json> entries;
  std::size_t own_column = std::string::npos;
  bool is_in_list = false;
  for (const std::string& line : lines) {
    if (contains(line, "amdhsa.") || contains(line, ".end_amdgpu_metadata"))
      is_in_list = contains(line, "amdhsa.kernels:");
    const std::size_t column = line.find_first_not_of(" -");
    if (!is_in_list || column == std::string::npos || line[column] != '.') continue;
    if (entries.empty()) own_column = column;
    if (column != own_column) continue;
    if (entries.empty() || contains(line.substr(0, column), "-")) entries.emplace_back(nlohmann::json::object());
    const std::string key = line.substr(column, line.find(':') - column);
    const std::string value = last_word(line);
    if (key == ".name") {
      entries.back()[key] = value;
    } else if (key == ".uses_dynamic_stack") {
      entries.back()[key] = value == "true";
    } else if (const MetricValue number = to_integer(value); number >= 0) {
      entries.back()[key] = static_cast<std::uint64_t>(*number);
    }
  }
  Kernels kernels;
  for (const nlohmann::json& entry : entries) {
    if (entry.contains(".name")) kernels.push_back(kernel_of_entry(entry, arch));
  }
  return kernels;
}

struct Comment {
  std::string_view label;
  Metric id;
};

// The total of VGPRs and AGPRs comes after each of them, and is what an object has.
constexpr Comment comments[] = {{"; NumSgprs:", metric::sgprs},           {"; TotalNumSgprs:", metric::sgprs},
                                {"; NumVgprs:", metric::registers},       {"; NumAgprs:", metric::agprs},
                                {"; TotalNumVgprs:", metric::registers},  {"; ScratchSize:", metric::stack_bytes},
                                {"; LDSByteSize:", metric::shared_bytes}, {"; Occupancy:", metric::stated_waves}};

Inspection from_comments(const Strings& lines, const std::string& arch) {
  constexpr std::size_t longest_number = 12;
  Inspection found;
  std::string name;
  std::set<std::string_view> seen;
  bool is_function = false;
  for (const std::string& line : lines) {
    if (contains(line, ".amdhsa_kernel ")) name = last_word(line);
    if (contains(line, "; Kernel info:") || contains(line, "; Function info:")) {
      is_function = contains(line, "Function");
      found.device_functions += is_function ? 1U : 0U;
      seen.clear();
    }
    for (const Comment& comment : comments) {
      const std::size_t at = line.find(comment.label);
      if (at == std::string::npos || is_function) continue;
      if (seen.contains(comment.label)) seen.clear();
      if (seen.empty()) {
        found.kernels.emplace_back().symbol = std::exchange(name, "");
        found.kernels.back().arch = arch;
      }
      seen.insert(comment.label);
      // Where a callee is not known yet, it prints a formula.
      const Strings words = split(line.substr(at + comment.label.size()), " ");
      found.kernels.back()[comment.id] =
          words.empty() || words[0].size() > longest_number ? std::nullopt : to_integer(words[0]);
    }
  }
  return found;
}

}  // namespace

Inspection parse_assembly(std::string_view text) {
  Strings indented;
  Strings lines;
  std::string arch;
  while (!text.empty()) {
    const std::string& line = lines.emplace_back(plain_line(indented.emplace_back(take_log_line(text))));
    if (contains(line, ".amdgcn_target") || contains(line, "amdhsa.target:")) arch = arch_in(last_word(line));
  }
  Inspection found = from_comments(lines, arch);
  // Only the metadata has the spills and the launch bounds.
  Kernels whole = from_metadata(indented, arch);
  std::erase_if(whole, [](const Kernel& kernel) { return !kernel[metric::wavefront_size]; });  // its last key
  std::set<std::string> listed;
  for (const Kernel& kernel : whole) listed.insert(kernel.symbol);
  std::erase_if(found.kernels, [&](const Kernel& kernel) { return listed.contains(kernel.symbol); });
  found.kernels.insert(found.kernels.begin(), whole.begin(), whole.end());
  return found;
}

}  // namespace regblame::targets::amd
