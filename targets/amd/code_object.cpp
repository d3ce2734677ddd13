#include "targets/amd/code_object.hpp"

#include <zstd.h>

#include <elf.h>
#include <cstring>
#include <nlohmann/json.hpp>

#include "targets/amd/metadata.hpp"
#include "targets/elf.hpp"

namespace regblame::targets::amd {
namespace {

using nlohmann::json;

constexpr std::string_view bundle_magic = "__CLANG_OFFLOAD_BUNDLE__";
constexpr std::string_view compressed_magic = "CCOB";
constexpr std::string_view elf_magic = "\177ELF";

/// Takes little-endian numbers and runs of bytes off the front of a text.
class Cursor {
 public:
  explicit Cursor(std::string_view bytes) : rest_(bytes) {}

  std::string_view take(std::uint64_t size) {
    if (size > rest_.size()) throw std::runtime_error("its device code is cut short or damaged");
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }

  std::uint64_t number(std::size_t size) {
    std::uint64_t value = 0;
    std::memcpy(&value, take(size).data(), size);
    return value;
  }

  std::string_view rest() const { return rest_; }

 private:
  std::string_view rest_;
};

/// The library's reader recurses once for each level.
class DepthGuard : public nlohmann::detail::json_sax_acceptor<json> {
 public:
  bool start_object(std::size_t) { return ++depth_ < deepest; }
  bool start_array(std::size_t) { return ++depth_ < deepest; }
  bool end_object() { return --depth_ >= 0; }
  bool end_array() { return --depth_ >= 0; }

 private:
  static constexpr int deepest = 32;
  int depth_ = 0;
};

void add_metadata(Kernels& kernels, std::string_view packed, std::string_view entry_name) {
  try {
    DepthGuard guard;
    if (!json::sax_parse(packed, &guard, json::input_format_t::msgpack))
      throw std::runtime_error("its metadata is damaged");
    const json metadata = json::from_msgpack(packed);
    const std::string arch = arch_in(metadata.value("amdhsa.target", std::string(entry_name)));
    for (const json& entry : metadata.at("amdhsa.kernels")) kernels.push_back(kernel_of_entry(entry, arch));
  } catch (const json::exception&) {
    throw std::runtime_error("its metadata is damaged");
  }
}

/// Whether it has more functions than kernels. Without a table of symbols it may have.
bool has_callees(std::string_view symbols, std::size_t kernels) {
  std::size_t functions = 0;
  for (std::size_t at = 0; at + sizeof(Elf64_Sym) <= symbols.size(); at += sizeof(Elf64_Sym)) {
    if (ELF64_ST_TYPE(static_cast<unsigned char>(symbols[at + offsetof(Elf64_Sym, st_info)])) == STT_FUNC) ++functions;
  }
  return functions != kernels;
}

/// Returns whether the file has such a note.
bool add_code_object(Kernels& kernels, std::string_view file, std::string_view entry_name) {
  constexpr std::uint64_t metadata_type = 32;
  const auto padded = [](std::uint64_t size) { return (size + 3) / 4 * 4; };
  Sections sections = sections_of(file);
  Cursor notes(sections[".note"]);
  const std::size_t first = kernels.size();
  bool has_metadata = false;
  while (!notes.rest().empty()) {
    const std::uint64_t name_size = notes.number(4);
    const std::uint64_t size = notes.number(4);
    const std::uint64_t type = notes.number(4);
    const std::string_view name = notes.take(padded(name_size));
    const std::string_view content = notes.take(padded(size)).substr(0, size);
    if (type != metadata_type || !name.starts_with("AMDGPU")) continue;
    add_metadata(kernels, content, entry_name);
    has_metadata = true;
  }
  const bool may_call = has_callees(sections[".symtab"], kernels.size() - first);
  for (std::size_t at = first; at < kernels.size(); ++at) kernels[at][metric::may_call] = may_call ? 1 : 0;
  return has_metadata;
}

std::runtime_error no_metadata(std::string_view entry_name) {
  return std::runtime_error("its code for " + std::string(entry_name) +
                            " has no metadata; name a real architecture, such as gfx90a");
}

/// OpenMP and OpenACC compilers each have a section of their own for their code objects.
void add_embedded(Kernels& kernels, std::string_view section) {
  for (std::size_t at = 0; (at = section.find(elf_magic, at)) != std::string_view::npos; ++at) {
    const std::string_view file = section.substr(at);
    if (file.size() < sizeof(Elf64_Ehdr) || Cursor(file.substr(offsetof(Elf64_Ehdr, e_machine))).number(2) != EM_AMDGPU)
      continue;
    add_code_object(kernels, file, "");
  }
}

/// Returns the bundle's size.
std::size_t add_bundle(Kernels& kernels, std::string_view bytes) {
  Cursor header(bytes);
  header.take(bundle_magic.size());
  std::size_t end = 0;
  bool has_machine_code = false;
  std::string_view without_metadata;
  for (std::uint64_t count = header.number(8); count > 0; --count) {
    const std::uint64_t offset = header.number(8);
    const std::uint64_t size = header.number(8);
    const std::string_view name = header.take(header.number(8));
    if (size == 0 || name.starts_with("host-")) continue;
    Cursor body(bytes);
    body.take(offset);
    if (offset < end) throw std::runtime_error("its device code is cut short or damaged");
    const std::string_view code = body.take(size);
    if (contains(name, "spirv")) {
      without_metadata = name;  // it is compiled when the program starts
    } else if (add_code_object(kernels, code, name)) {
      has_machine_code = true;
    } else {
      throw no_metadata(name);
    }
    end = offset + size;
  }
  if (!has_machine_code && !without_metadata.empty()) throw no_metadata(without_metadata);
  return std::max(end, bytes.size() - header.rest().size());
}

/// Returns its size as it is stored.
std::size_t add_compressed_bundle(Kernels& kernels, std::string_view bytes) {
  constexpr std::uint64_t zstd_method = 1;
  constexpr std::uint64_t largest = std::uint64_t{2} << 30;
  Cursor header(bytes);
  header.take(compressed_magic.size());
  const std::uint64_t version = header.number(2);
  if (header.number(2) != zstd_method || version > 3)
    throw std::runtime_error("its device code is compressed in a form that regblame cannot read");
  const std::size_t width = version == 3 ? 8 : 4;
  if (version > 1) header.number(width);  // the size of all
  const std::uint64_t size = header.number(width);
  header.number(8);  // a hash
  const std::string_view frame = header.take(ZSTD_findFrameCompressedSize(header.rest().data(), header.rest().size()));
  if (size > largest) throw std::runtime_error("its device code unpacks to over 2 GiB");
  // Unlike a string, it is not filled first, so a false size costs nothing.
  const auto raw = std::make_unique_for_overwrite<char[]>(size);
  if (ZSTD_decompress(raw.get(), size, frame.data(), frame.size()) != size)
    throw std::runtime_error("its device code is cut short or damaged");
  add_bundle(kernels, {raw.get(), size});
  return bytes.size() - header.rest().size();
}

/// A linker puts bundles one after another, with padding.
void add_bundles(Kernels& kernels, std::string_view bytes) {
  while (!bytes.empty()) {
    if (bytes.starts_with(bundle_magic)) {
      bytes.remove_prefix(add_bundle(kernels, bytes));
    } else if (bytes.starts_with(compressed_magic)) {
      bytes.remove_prefix(add_compressed_bundle(kernels, bytes));
    } else {
      bytes.remove_prefix(1);
    }
  }
}

}  // namespace

std::optional<Kernels> kernels_in_binary(std::string_view bytes) {
  Kernels kernels;
  if (bytes.starts_with(bundle_magic) || bytes.starts_with(compressed_magic)) {
    add_bundles(kernels, bytes);
    return kernels;
  }
  if (!bytes.starts_with(elf_magic) && !bytes.starts_with("!<arch>\n")) return std::nullopt;
  for (const std::string_view object : objects_in(bytes)) {
    Sections sections = sections_of(object);
    if (sections.empty()) throw std::runtime_error("it is cut short or damaged");
    add_bundles(kernels, sections[".hip_fatbin"]);
    if (contains(sections[".note"], "AMDGPU")) add_code_object(kernels, object, "");
    for (const auto& [name, section] : sections) {
      if (name != ".hip_fatbin" && name != ".text" && name != ".bss" && !name.starts_with(".debug"))
        add_embedded(kernels, section);
    }
  }
  return kernels;
}

bool holds_bitcode(std::string_view object) {
  return contains(object, "__CLANG_OFFLOAD_BUNDLE__hip-amdgcn") ||
         (contains(object, ".llvm.offloading") && contains(object, "amdgcn-amd-amdhsa"));
}

}  // namespace regblame::targets::amd
