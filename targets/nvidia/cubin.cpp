#include "targets/nvidia/cubin.hpp"

#include <elf.h>

#include <algorithm>
#include <cstring>

#include "targets/elf.hpp"
#include "targets/nvidia/fatbin.hpp"

namespace regblame::targets::nvidia {
namespace {

constexpr char eiattr_max_threads = 0x05;
constexpr char eiattr_required_threads = 0x10;  ///< of __block_size__
constexpr char eiattr_annotations = 0x55;

/// 0 past the end.
template <class Number>
Number number_at(std::string_view bytes, std::size_t offset) {
  Number number = 0;
  if (offset <= bytes.size() && bytes.size() - offset >= sizeof number)
    std::memcpy(&number, bytes.data() + offset, sizeof number);
  return number;
}

std::string_view section_named(const Sections& sections, const std::string& name) {
  const auto found = sections.find(name);
  return found == sections.end() ? std::string_view() : found->second;
}

/// A .nv.info section is a run of attributes: a format, a kind, two bytes, and for format 4 that many more.
std::string attribute_of(const Sections& sections, const std::string& symbol, char kind) {
  constexpr char sized_format = 4;
  const std::string_view attributes = section_named(sections, ".nv.info." + symbol);
  std::string value;
  for (std::size_t at = 0; at + 4 <= attributes.size(); at += 4) {
    if (attributes[at] != sized_format) continue;
    const std::size_t size = number_at<std::uint16_t>(attributes, at + 2);
    if (attributes[at + 1] == kind) value += attributes.substr(at + 4, size);
    at += size;
  }
  return value;
}

std::set<std::uint32_t> marks_of(const Sections& sections, const std::string& symbol) {
  constexpr std::uint32_t spill_kind = 1;
  const std::string marks = attribute_of(sections, symbol, eiattr_annotations);
  std::set<std::uint32_t> offsets;
  for (std::size_t at = 0; number_at<std::uint32_t>(marks, at) == spill_kind; at += 8)
    offsets.insert(number_at<std::uint32_t>(marks, at + 4));
  return offsets;
}

/// From sm_70 on an instruction has 128 bits: the opcode in the low 12, and an access's width in bits 73 to 75.
void count_spills(Kernel& kernel, const std::set<std::uint32_t>& marks, std::string_view code) {
  constexpr unsigned store_local = 0x387;
  constexpr unsigned load_local = 0x983;
  constexpr std::int64_t widths[] = {1, 1, 2, 2, 4, 8, 16, 16};
  // The size of the list of marks has 16 bits. Where it wraps, the last 8,192 are lost, or a multiple of that.
  constexpr std::size_t marks_in_a_wrap = 8192;
  constexpr std::size_t instruction_bytes = 16;
  std::size_t unmarked = 0;
  for (std::size_t offset = marks.empty() ? 0 : *marks.rbegin() + instruction_bytes; offset < code.size();
       offset += instruction_bytes) {
    const unsigned opcode = number_at<std::uint16_t>(code, offset) & 0xFFFU;
    if (opcode == store_local || opcode == load_local) ++unmarked;
  }
  if (unmarked >= marks_in_a_wrap) return;

  std::int64_t stores = 0;
  std::int64_t loads = 0;
  for (const std::size_t offset : marks) {
    const unsigned opcode = number_at<std::uint16_t>(code, offset) & 0xFFFU;
    const std::int64_t width = widths[(number_at<std::uint8_t>(code, offset + 9) >> 1U) & 7U];
    if (opcode == store_local) {
      stores += width;
    } else if (opcode == load_local) {
      loads += width;
    } else {
      return;
    }
  }
  kernel[metric::spill_store_bytes] = stores;
  kernel[metric::spill_load_bytes] = loads;
}

using KernelVisitor = std::function<void(Kernel&, const Cubin&, const Sections&)>;

void for_each_kernel(Kernels& kernels, std::string_view binary, const KernelVisitor& visit) {
  if (kernels.empty()) return;
  std::multimap<std::string, Kernel*> by_section;
  for (Kernel& kernel : kernels) by_section.emplace(".nv.info." + kernel.symbol, &kernel);
  for_each_cubin(binary, [&](const Cubin& cubin) {
    const Sections sections = sections_of(cubin.bytes);
    for (const auto& [name, bytes] : sections) {
      for (auto [entry, end] = by_section.equal_range(name); entry != end; ++entry) {
        if (cubin.is_for(entry->second->arch)) visit(*entry->second, cubin, sections);
      }
    }
  });
}

}  // namespace

void add_launch_bounds(Kernels& kernels, std::string_view binary) {
  for_each_kernel(kernels, binary, [](Kernel& kernel, const Cubin&, const Sections& sections) {
    const std::string sizes = attribute_of(sections, kernel.symbol, eiattr_required_threads) +
                              attribute_of(sections, kernel.symbol, eiattr_max_threads);
    std::int64_t threads = 1;
    for (std::size_t axis = 0; axis < 3; ++axis) threads *= number_at<std::uint16_t>(sizes, 4 * axis);
    if (threads > 0 && threads <= largest_block) kernel[metric::launch_bound] = threads;
  });
}

void add_marked_spills(Kernels& kernels, std::string_view binary) {
  // A symbol may be in several cubins of a library, each with other spills. Which is whose is then not known.
  std::map<Kernel*, std::set<std::pair<MetricValue, MetricValue>>> readings;
  for_each_kernel(kernels, binary, [&](Kernel& kernel, const Cubin& cubin, const Sections& sections) {
    constexpr std::uint8_t first_version_that_always_marks = 8;
    const std::set<std::uint32_t> marks = marks_of(sections, kernel.symbol);
    Kernel read;
    if (!marks.empty() || number_at<std::uint8_t>(cubin.bytes, EI_ABIVERSION) >= first_version_that_always_marks)
      count_spills(read, marks, section_named(sections, ".text." + kernel.symbol));
    readings[&kernel].emplace(read[metric::spill_store_bytes], read[metric::spill_load_bytes]);
  });
  for (const auto& [kernel, found] : readings) {
    if (found.size() != 1) continue;
    (*kernel)[metric::spill_store_bytes] = found.begin()->first;
    (*kernel)[metric::spill_load_bytes] = found.begin()->second;
  }
}

std::string cubin_with(std::string_view binary, const Kernel& kernel) {
  Kernels wanted{kernel};
  std::string found;
  for_each_kernel(wanted, binary, [&](Kernel&, const Cubin& cubin, const Sections&) { found = cubin.bytes; });
  return found;
}

std::set<std::uint32_t> marked_spills(std::string_view cubin, const std::string& symbol) {
  return marks_of(sections_of(cubin), symbol);
}

}  // namespace regblame::targets::nvidia
