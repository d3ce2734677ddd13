#include "core/report/cubin.hpp"

#include <elf.h>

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

/// A .nv.info section is a run of attributes: a format, a kind, two bytes, and for format 4 that many more.
std::optional<std::int64_t> max_threads(std::string_view attributes) {
  constexpr char sized_format = 4;
  constexpr char eiattr_max_threads = 5;
  for (std::size_t at = 0; at + 4 <= attributes.size(); at += 4) {
    if (attributes[at] != sized_format) continue;
    if (attributes[at + 1] == eiattr_max_threads) {
      std::int64_t threads = 1;
      for (std::size_t axis = 1; axis <= 3; ++axis)
        threads *= value_at<std::uint16_t>(attributes, at + 4 * axis).value_or(0);
      return threads > 0 && threads <= 1024 ? std::optional(threads) : std::nullopt;
    }
    at += value_at<std::uint16_t>(attributes, at + 2).value_or(0);
  }
  return std::nullopt;
}

/// From version 8 of the format on, the architecture is one byte higher in the flags.
int arch_of(const Elf64_Ehdr& header) {
  return static_cast<int>((header.e_flags >> (header.e_ident[EI_ABIVERSION] >= 8 ? 8U : 0U)) & 0xFFU);
}

/// Returns how many bytes of `cubin` its section headers reach to.
std::size_t read_cubin(std::string_view cubin, std::map<std::pair<int, std::string>, std::int64_t>& bounds) {
  const auto header = value_at<Elf64_Ehdr>(cubin, 0);
  if (!header || header->e_machine != EM_CUDA || header->e_shoff > cubin.size()) return 1;
  const auto section = [&](std::size_t number) {
    return value_at<Elf64_Shdr>(cubin, header->e_shoff + number * sizeof(Elf64_Shdr));
  };
  const auto table = section(header->e_shstrndx);
  if (!table) return 1;
  const std::string_view names = part_of(cubin, table->sh_offset, table->sh_size);
  const int arch = arch_of(*header);
  for (std::size_t number = 0; number < header->e_shnum; ++number) {
    const auto entry = section(number);
    if (!entry) break;
    constexpr std::string_view lead = ".nv.info.";
    const std::string_view name = part_of(names, entry->sh_name, names.size());
    if (!name.starts_with(lead)) continue;
    if (const auto threads = max_threads(part_of(cubin, entry->sh_offset, entry->sh_size))) {
      bounds[{arch, std::string(name.substr(lead.size(), name.find('\0') - lead.size()))}] = *threads;
    }
  }
  return header->e_shoff + std::size_t{header->e_shnum} * sizeof(Elf64_Shdr) + 1;
}

}  // namespace

void add_launch_bounds(Kernels& kernels, std::string_view binary) {
  std::map<std::pair<int, std::string>, std::int64_t> bounds;
  for (std::size_t at = 0; (at = binary.find(ELFMAG, at)) != std::string_view::npos;)
    at += read_cubin(binary.substr(at), bounds);
  for (Kernel& kernel : kernels) {
    const auto found = bounds.find({arch_number(kernel.arch).value_or(0), kernel.symbol});
    if (found != bounds.end()) kernel.launch_bound = found->second;
  }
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
