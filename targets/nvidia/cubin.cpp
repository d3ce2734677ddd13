#include "targets/nvidia/cubin.hpp"

#include <elf.h>

#include <algorithm>
#include <cstring>
#include <map>

namespace regblame::core {
namespace {

template <class Value>
std::optional<Value> value_at(std::string_view bytes, std::uint64_t offset) {
  if (offset > bytes.size() || bytes.size() - offset < sizeof(Value)) return std::nullopt;
  Value value;
  std::memcpy(&value, bytes.data() + offset, sizeof value);
  return value;
}

std::string_view part_of(std::string_view bytes, std::uint64_t offset, std::uint64_t size) {
  return offset <= bytes.size() ? bytes.substr(offset, size) : std::string_view();
}

constexpr char eiattr_max_threads = 0x05;
constexpr char eiattr_annotations = 0x55;

/// A .nv.info section is a run of attributes: a format, a kind, two bytes, and for format 4 that many more.
std::string attribute_in(std::string_view attributes, char kind) {
  constexpr char sized_format = 4;
  std::string value;
  for (std::size_t at = 0; at + 4 <= attributes.size(); at += 4) {
    if (attributes[at] != sized_format) continue;
    const std::size_t size = value_at<std::uint16_t>(attributes, at + 2).value_or(0);
    if (attributes[at + 1] == kind) value += attributes.substr(at + 4, size);
    at += size;
  }
  return value;
}

/// From version 8 of the format on, the architecture is one byte higher in the flags.
int arch_of(const Elf64_Ehdr& header) {
  return static_cast<int>((header.e_flags >> (header.e_ident[EI_ABIVERSION] >= 8 ? 8U : 0U)) & 0xFFU);
}

struct Cubin {
  int arch = 0;
  std::string_view bytes;
  std::map<std::string_view, std::string_view> attributes;  ///< by function
};

std::optional<Cubin> read_cubin(std::string_view bytes) {
  const auto header = value_at<Elf64_Ehdr>(bytes, 0);
  if (!header || header->e_machine != EM_CUDA || header->e_shoff > bytes.size() || header->e_phoff > bytes.size())
    return std::nullopt;
  const auto section = [&](std::size_t number) {
    return value_at<Elf64_Shdr>(bytes, header->e_shoff + number * sizeof(Elf64_Shdr));
  };
  const auto table = section(header->e_shstrndx);
  if (!table) return std::nullopt;
  const std::size_t end = std::max({header->e_shoff + header->e_shnum * sizeof(Elf64_Shdr),
                                    header->e_phoff + header->e_phnum * sizeof(Elf64_Phdr), sizeof(Elf64_Ehdr)});
  Cubin cubin{arch_of(*header), bytes.substr(0, end), {}};
  const std::string_view names = part_of(bytes, table->sh_offset, table->sh_size);
  for (std::size_t number = 0; number < header->e_shnum; ++number) {
    const auto entry = section(number);
    if (!entry) break;
    constexpr std::string_view lead = ".nv.info.";
    const std::string_view name = part_of(names, entry->sh_name, names.size());
    if (name.starts_with(lead))
      cubin.attributes[name.substr(lead.size(), name.find('\0') - lead.size())] =
          part_of(bytes, entry->sh_offset, entry->sh_size);
  }
  return cubin;
}

std::vector<Cubin> cubins_in(std::string_view binary) {
  std::vector<Cubin> cubins;
  for (std::size_t at = 0; (at = binary.find(ELFMAG, at)) != std::string_view::npos;) {
    auto cubin = read_cubin(binary.substr(at));
    at += cubin ? cubins.emplace_back(std::move(*cubin)).bytes.size() : 1;
  }
  return cubins;
}

}  // namespace

void add_launch_bounds(Kernels& kernels, std::string_view binary) {
  for (const Cubin& cubin : cubins_in(binary)) {
    for (Kernel& kernel : kernels) {
      const auto own = cubin.attributes.find(kernel.symbol);
      if (own == cubin.attributes.end() || arch_number(kernel.arch) != cubin.arch) continue;
      const std::string sizes = attribute_in(own->second, eiattr_max_threads);
      std::int64_t threads = 1;
      for (std::size_t axis = 0; axis < 3; ++axis) threads *= value_at<std::uint16_t>(sizes, 4 * axis).value_or(0);
      if (threads > 0 && threads <= 1024) kernel.launch_bound = threads;
    }
  }
}

std::string_view cubin_for(std::string_view binary, std::string_view arch) {
  if (!cubin_architecture(binary).empty()) return binary;
  for (const Cubin& cubin : cubins_in(binary)) {
    if (arch_number(arch) == cubin.arch) return cubin.bytes;
  }
  return {};
}

std::set<std::uint32_t> marked_spills(std::string_view cubin, std::string_view symbol) {
  constexpr std::uint32_t spill_kind = 1;
  const std::string marks = attribute_in(read_cubin(cubin).value_or(Cubin{}).attributes[symbol], eiattr_annotations);
  std::set<std::uint32_t> offsets;
  for (std::size_t at = 0; value_at<std::uint32_t>(marks, at) == spill_kind; at += 8)
    offsets.insert(value_at<std::uint32_t>(marks, at + 4).value_or(0));
  return offsets;
}

std::string cubin_architecture(std::string_view file) {
  const auto header = value_at<Elf64_Ehdr>(file, 0);
  return header && file.starts_with(ELFMAG) && header->e_machine == EM_CUDA ? "sm_" + std::to_string(arch_of(*header))
                                                                            : "";
}

std::vector<std::string_view> objects_in(std::string_view file) {
  constexpr std::string_view magic = "!<arch>\n";
  constexpr std::size_t member_header = 60;
  if (!file.starts_with(magic)) return {file};
  std::vector<std::string_view> members;
  for (std::size_t at = magic.size(); at + member_header <= file.size();) {
    const auto size = to_integer(trim(file.substr(at + 48, 10)));
    if (!size || *size < 0) break;
    const std::string_view member = file.substr(at + member_header, static_cast<std::size_t>(*size));
    if (member.starts_with(ELFMAG)) members.push_back(member);
    at += member_header + member.size() + member.size() % 2;
  }
  return members;
}

}  // namespace regblame::core
