#include "targets/elf.hpp"

#include <ar.h>
#include <gelf.h>

#include <algorithm>
#include <memory>

namespace regblame::targets {
namespace {

using ElfHandle = std::unique_ptr<Elf, decltype(&elf_end)>;

/// libelf wants bytes that it may write to, and that are aligned.
ElfHandle open_copy(std::string& copy) {
  static const bool is_ready = elf_version(EV_CURRENT) != EV_NONE;
  return {is_ready ? elf_memory(copy.data(), copy.size()) : nullptr, elf_end};
}

std::string_view part_of(std::string_view bytes, std::uint64_t offset, std::uint64_t size) {
  return bytes.substr(std::min<std::uint64_t>(offset, bytes.size()), size);
}

}  // namespace

Sections sections_of(std::string_view file) {
  std::string copy(file);
  const ElfHandle elf = open_copy(copy);
  std::size_t names = 0;
  Sections sections;
  if (elf_getshdrstrndx(elf.get(), &names) != 0) return sections;
  for (Elf_Scn* section = elf_nextscn(elf.get(), nullptr); section != nullptr;
       section = elf_nextscn(elf.get(), section)) {
    GElf_Shdr header{};
    if (gelf_getshdr(section, &header) == nullptr || header.sh_type == SHT_NOBITS) continue;
    if (const char* const name = elf_strptr(elf.get(), names, header.sh_name))
      sections.emplace(name, part_of(file, header.sh_offset, header.sh_size));
  }
  return sections;
}

std::vector<std::string_view> objects_in(std::string_view file) {
  if (!file.starts_with(ARMAG)) return {file};
  std::string copy(file);
  const ElfHandle archive = open_copy(copy);
  std::vector<std::string_view> members;
  for (Elf_Cmd next = ELF_C_READ_MMAP; archive && next != ELF_C_NULL;) {
    const ElfHandle member(elf_begin(-1, next, archive.get()), elf_end);
    if (!member) break;
    const Elf_Arhdr* const header = elf_getarhdr(member.get());
    if (header != nullptr && elf_kind(member.get()) == ELF_K_ELF) {
      members.push_back(part_of(file, static_cast<std::uint64_t>(elf_getbase(member.get())),
                                static_cast<std::uint64_t>(header->ar_size)));
    }
    next = elf_next(member.get());
  }
  return members;
}

// libelf does not read these. All their members' paths are in the table of long names, which is called "//".
Strings thin_members(std::string_view archive) {
  constexpr std::string_view magic = "!<thin>\n";
  if (!archive.starts_with(magic)) return {};
  for (std::size_t at = magic.size(); part_of(archive, at, sizeof(ar_hdr)).size() == sizeof(ar_hdr);) {
    const auto size = to_integer(trim(archive.substr(at + offsetof(ar_hdr, ar_size), sizeof(ar_hdr::ar_size))));
    if (!size || *size < 0) break;
    const std::string_view content = part_of(archive, at + sizeof(ar_hdr), static_cast<std::uint64_t>(*size));
    if (archive.substr(at).starts_with("// ")) return split(replace_all(content, "/\n", "\n"), "\n");
    at += sizeof(ar_hdr) + content.size() + content.size() % 2;
  }
  return {};
}

}  // namespace regblame::targets
