#include "targets/nvidia/fatbin.hpp"

#include <elf.h>
#include <lz4.h>
#include <zstd.h>

#include <algorithm>
#include <cstring>

namespace regblame::targets::nvidia {
namespace {

// NVIDIA does not publish this format. These layouts were read from what CUDA 12.0 to 13.2 write.
struct FatbinHeader {
  std::uint32_t magic;
  std::uint16_t version;
  std::uint16_t size;
  std::uint64_t entries_size;
};

struct EntryHeader {
  std::uint16_t kind;
  std::uint16_t version;
  std::uint32_t size;
  std::uint64_t payload_size;
  std::uint32_t compressed_size;
  std::uint32_t unused[2];
  std::uint32_t arch;
  std::uint64_t name;
  std::uint64_t flags;
  std::uint64_t reserved;
  std::uint64_t unpacked_size;
};

constexpr std::uint16_t cubin_kind = 2;
constexpr std::uint64_t lz4_flag = 0x2000;
constexpr std::uint64_t zstd_flag = 0x8000;
constexpr std::uint64_t one_architecture_flag = 0x100000;  // sm_90a
constexpr std::uint64_t family_flag = 0x200000;            // sm_100f
constexpr std::uint64_t largest_cubin = std::uint64_t{1} << 30;

template <class Header>
std::optional<Header> header_of(std::string_view bytes) {
  if (bytes.size() < sizeof(Header)) return std::nullopt;
  Header header{};
  std::memcpy(&header, bytes.data(), sizeof header);
  return header;
}

/// Empty if it is damaged.
std::string unpacked(const EntryHeader& entry, std::string_view payload) {
  if ((entry.flags & (lz4_flag | zstd_flag)) == 0) return std::string(payload);
  payload = payload.substr(0, entry.compressed_size);
  constexpr std::uint64_t best_ratio = 4096;
  if (entry.unpacked_size > std::min(largest_cubin, best_ratio * payload.size()) || payload.size() > largest_cubin)
    return {};
  std::string bytes(entry.unpacked_size, '\0');
  bool is_whole = false;
  if ((entry.flags & zstd_flag) != 0) {
    is_whole = ZSTD_decompress(bytes.data(), bytes.size(), payload.data(), payload.size()) == bytes.size();
  } else {
    is_whole = LZ4_decompress_safe(payload.data(), bytes.data(), static_cast<int>(payload.size()),
                                   static_cast<int>(bytes.size())) == std::ssize(bytes);
  }
  return is_whole ? bytes : "";
}

std::string arch_of(const EntryHeader& entry) {
  std::string arch = "sm_" + std::to_string(entry.arch);
  if ((entry.flags & one_architecture_flag) != 0) arch += 'a';
  if ((entry.flags & family_flag) != 0) arch += 'f';
  return arch;
}

/// Returns its size; 0 if the bytes only begin like one.
std::size_t read_fatbin(std::string_view bytes, const std::function<void(const Cubin&)>& visit) {
  const auto header = header_of<FatbinHeader>(bytes);
  if (!header || header->version != 1 || header->size != sizeof(FatbinHeader)) return 0;
  if (header->entries_size > bytes.size() - header->size) return 0;
  std::string_view entries = bytes.substr(header->size, header->entries_size);
  while (const auto entry = header_of<EntryHeader>(entries)) {
    if (entry->size < sizeof(EntryHeader) || entry->size > entries.size()) break;
    const std::string_view payload = entries.substr(entry->size, entry->payload_size);
    if (entry->kind == cubin_kind)
      visit({.arch = arch_of(*entry), .has_exact_arch = true, .bytes = unpacked(*entry, payload)});
    entries.remove_prefix(entry->size + payload.size());
  }
  return header->size + header->entries_size;
}

/// Returns its size, as far as its tables of sections and segments reach; 0 if it is some other ELF file.
std::size_t read_bare_cubin(std::string_view bytes, const std::function<void(const Cubin&)>& visit) {
  const std::string arch = cubin_architecture(bytes);
  const auto header = header_of<Elf64_Ehdr>(bytes);
  if (arch.empty() || !header || header->e_shoff > bytes.size() || header->e_phoff > bytes.size()) return 0;
  const std::size_t size = std::max({header->e_shoff + header->e_shnum * sizeof(Elf64_Shdr),
                                     header->e_phoff + header->e_phnum * sizeof(Elf64_Phdr), sizeof(Elf64_Ehdr)});
  visit({.arch = arch, .bytes = std::string(bytes.substr(0, size))});
  return size;
}

}  // namespace

bool Cubin::is_for(std::string_view wanted) const {
  return has_exact_arch ? arch == wanted : arch_number(arch) == arch_number(wanted);
}

void for_each_cubin(std::string_view binary, const std::function<void(const Cubin&)>& visit) {
  // Each compiler has a section of its own for device code, so the whole file is searched.
  std::size_t fatbin = binary.find(fatbin_magic);
  std::size_t elf = binary.find(ELFMAG);
  while (std::min(fatbin, elf) < binary.size()) {
    const std::size_t start = std::min(fatbin, elf);
    const std::string_view rest = binary.substr(start);
    const std::size_t size = start == fatbin ? read_fatbin(rest, visit) : read_bare_cubin(rest, visit);
    const std::size_t next = start + std::max<std::size_t>(size, 1);
    if (fatbin < next) fatbin = binary.find(fatbin_magic, next);
    if (elf < next) elf = binary.find(ELFMAG, next);
  }
}

std::string cubin_architecture(std::string_view file) {
  const auto header = header_of<Elf64_Ehdr>(file);
  if (!header || !file.starts_with(ELFMAG) || header->e_machine != EM_CUDA) return {};
  // From version 8 of the format on, the architecture is one byte higher in the flags.
  const unsigned shift = header->e_ident[EI_ABIVERSION] >= 8 ? 8 : 0;
  return "sm_" + std::to_string((header->e_flags >> shift) & 0xFFU);
}

}  // namespace regblame::targets::nvidia
