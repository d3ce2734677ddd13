#include "model/measurement.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace regblame::inline model {
namespace {

constexpr std::size_t entry_path_start = 33;

std::string_view content_in(std::string_view entry) {
  return entry.substr(0, entry_path_start);
}

/// The paths of the entries whose file name and content no entry of `others` has.
std::vector<std::string_view> paths_only_in(const TextList& entries, const TextList& others) {
  std::set<std::pair<std::string_view, std::string_view>> known;
  for (const std::string& entry : others.items()) known.emplace(content_in(entry), file_name(generated_path(entry)));
  std::vector<std::string_view> paths;
  for (const std::string& entry : entries.items()) {
    if (!known.contains({content_in(entry), file_name(generated_path(entry))})) paths.push_back(generated_path(entry));
  }
  return paths;
}

}  // namespace

Digest identity_of(const Measurement& m, const Kernels& kernels) {
  Digest metrics;
  for (const Kernel& kernel : kernels) {
    if (!m.commit_only) metrics += digest_of(kernel.arch + " " + metrics_key(kernel));
  }
  Strings parts{m.build,
                portable_path(m.source),
                portable_path(m.output),
                to_hex(m.flags.digest()),
                to_hex(m.link_flags.digest()),
                m.toolchain,
                to_hex(m.inputs.digest()),
                to_hex(m.content),
                to_hex(portable_generated(m.generated).digest()),
                to_hex(metrics),
                to_hex(m.build_files),
                m.head,
                std::to_string(static_cast<int>(m.origin)),
                std::string(name_of(m.stage)),
                m.commit_only ? "pinned" : ""};
  // What the first release stored keeps its identity.
  if (m.build_config) parts.push_back(to_hex(*m.build_config) + std::to_string(static_cast<int>(m.made)));
  return TextList(std::move(parts)).digest();
}

Digest outcome_of_build_config(const Measurement& m) {
  if (m.generated.items().empty()) return m.flags.digest();
  thread_local std::map<Digest, Digest> known;  // a list has thousands of entries, and is asked about in each commit
  const auto [entry, is_new] = known.try_emplace(m.generated.digest());
  if (is_new) {
    for (const std::string& line : m.generated.items())
      entry->second += file_digest(file_name(generated_path(line)), content_in(line));
  }
  Digest outcome = m.flags.digest();
  outcome += entry->second;
  return outcome;
}

Digest compile_key(const Measurement& m) {
  return TextList({portable_path(m.source), to_hex(m.flags.digest()), to_hex(m.link_flags.digest()), m.toolchain,
                   to_hex(m.inputs.digest()), to_hex(m.content), to_hex(portable_generated(m.generated).digest()),
                   m.commit_only ? m.head : ""})
      .digest();
}

bool is_outside(std::string_view generated_path) {
  return generated_path.starts_with('/') || generated_path.starts_with("<outside>/");
}

bool reads_generated_files(const Measurement& m) {
  return std::ranges::any_of(m.generated.items(),
                             [](const std::string& entry) { return !is_outside(generated_path(entry)); });
}

bool is_ptx_file(std::string_view output) {
  return output.ends_with(".ptx") || output.ends_with(".optixir");
}

bool same_flags_and_toolchain(const Measurement& one, const Measurement& other) {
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
  std::set<std::string_view> old_names;
  for (const std::string_view path : paths_only_in(one.generated, other.generated)) old_names.insert(file_name(path));
  Strings paths;
  for (const std::string_view path : paths_only_in(other.generated, one.generated)) {
    if (old_names.contains(file_name(path))) paths.emplace_back(path);
  }
  return paths;
}

}  // namespace regblame::model
