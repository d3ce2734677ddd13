#include "core/history/measurement.hpp"

#include <algorithm>
#include <map>

namespace regblame::core {
namespace {

constexpr std::size_t entry_path_start = 33;

}  // namespace

Digest identity_of(const Measurement& m, const Kernels& kernels) {
  Digest figures;
  for (const Kernel& kernel : kernels) {
    if (!m.pinned) figures += digest_of(kernel.arch + " " + figures_key(kernel));
  }
  return TextList({m.build, portable_path(m.source), portable_path(m.output), to_hex(m.flags.digest()),
                   to_hex(m.link_flags.digest()), m.toolchain, to_hex(m.inputs.digest()), to_hex(m.content),
                   to_hex(portable_generated(m.generated).digest()), to_hex(figures), to_hex(m.build_files), m.head,
                   std::to_string(static_cast<int>(m.origin)), std::string(name_of(m.stage)), m.pinned ? "pinned" : ""})
      .digest();
}

bool same_settings(const Measurement& one, const Measurement& other) {
  return one.flags == other.flags && one.link_flags == other.link_flags && one.toolchain == other.toolchain &&
         one.stage == other.stage;
}

std::string generated_entry(const Digest& content, std::string_view path) {
  return to_hex(content).append(" ").append(path);
}

std::string_view generated_path(std::string_view entry) {
  return entry.substr(std::min(entry_path_start, entry.size()));
}

TextList portable_generated(const TextList& generated) {
  Strings entries;
  for (const std::string& entry : generated.items())
    entries.push_back(entry.substr(0, entry_path_start) + portable_path(std::string(generated_path(entry))));
  return TextList(std::move(entries));
}

Strings generated_differences(const Measurement& one, const Measurement& other) {
  if (one.generated == other.generated) return {};
  std::map<std::string_view, std::string_view> entries;
  for (const std::string& entry : one.generated.items()) entries.emplace(generated_path(entry), entry);
  Strings paths;
  for (const std::string& entry : other.generated.items()) {
    const auto same_path = entries.find(generated_path(entry));
    if (same_path != entries.end() && same_path->second != entry) paths.emplace_back(same_path->first);
  }
  return paths;
}

Kernels described(Kernels kernels, const Measurement& measurement, const std::string& variant, bool assumed) {
  const bool debug = std::ranges::count(measurement.flags.items(), "-G") > 0;
  const Basis made = measurement.origin == Origin::replayed ? Basis::replayed : Basis::measured;
  for (Kernel& kernel : kernels) {
    kernel.source = measurement.source;
    kernel.variant = variant;
    kernel.toolchain = measurement.toolchain;
    kernel.stage = measurement.origin == Origin::logged ? kernel.stage : measurement.stage;
    kernel.basis = assumed ? Basis::assumed : made;
    kernel.debug = debug;
  }
  return kernels;
}

bool is_build_file(std::string_view path) {
  const std::string_view name = file_name(path);
  return name == "CMakeLists.txt" || name == "CMakePresets.json" || name == "meson.build" || name == "setup.py" ||
         name == "makefile" || name == "GNUmakefile" || name.starts_with("Makefile") || name.ends_with(".cmake") ||
         name.ends_with(".mk") || name.ends_with(".ninja");
}

bool is_extra_build_file(const std::string& path, const Strings& globs) {
  return !globs.empty() && !is_build_file(path) &&
         std::ranges::any_of(globs, [&](const std::string& glob) { return path_matches(glob, path); });
}

}  // namespace regblame::core
