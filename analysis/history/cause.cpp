#include "analysis/history/cause.hpp"

#include <algorithm>
#include "toolchains/flag_meaning.hpp"

namespace regblame::analysis {
namespace {

Strings flags_for(const Measurement& measurement, const std::string& arch) {
  Strings flags = measurement.flags.items();
  flags.insert(flags.end(), measurement.link_flags.items().begin(), measurement.link_flags.items().end());
  std::erase_if(flags, [&](const std::string& flag) {
    const bool is_version_stamp =
        flag.starts_with("-D") && !measurement.head.empty() && contains(flag, measurement.head.substr(0, 7));
    return toolchains::is_for_other_architecture(flag, arch) || is_version_stamp;
  });
  return flags;
}

bool is_outside_directory(const std::string& flag) {
  return flag.starts_with("-I<outside>") || flag.starts_with("-isystem=<outside>");
}

Strings missing_from(const Strings& flags, const Strings& others) {
  Strings missing;
  std::ranges::copy_if(flags, std::back_inserter(missing),
                       [&](const std::string& flag) { return std::ranges::count(others, flag) == 0; });
  return missing;
}

CauseKind kind_of(const Cause& cause) {
  std::vector<CauseKind> kinds;
  if (!cause.files.empty()) kinds.push_back(CauseKind::source);
  if (cause.has_flags()) kinds.push_back(CauseKind::flags);
  if (cause.toolchain_before != cause.toolchain_after) kinds.push_back(CauseKind::toolchain);
  // With nothing else to explain it, what is left is a header outside the repository.
  if (!cause.generated.items().empty() || kinds.empty()) kinds.push_back(CauseKind::generated);
  return kinds.size() == 1 ? kinds[0] : CauseKind::mixed;
}

}  // namespace

std::string_view name_of(CauseKind kind) {
  constexpr std::string_view names[] = {"source", "flags", "toolchain", "generated", "mixed"};
  return names[static_cast<std::size_t>(kind)];
}

bool is_input_of(const Measurement& measurement, const std::string& path) {
  return std::ranges::binary_search(measurement.inputs.items(), path);
}

Cause cause_between(const Measurement& before, const Measurement& after, const Strings& changed,
                    const std::string& arch) {
  Cause cause;
  if (before.origin == Origin::logged || after.origin == Origin::logged) return cause;
  std::ranges::copy_if(changed, std::back_inserter(cause.files),
                       [&](const std::string& path) { return is_input_of(before, path) || is_input_of(after, path); });
  cause.generated = TextList(generated_differences(before, after));
  Strings old_flags = flags_for(before, arch);
  Strings new_flags = flags_for(after, arch);
  // A directory outside counts through the headers that were read there, wherever it lies.
  if (cause.generated.items().empty() && before.generated.items().size() == after.generated.items().size()) {
    std::erase_if(old_flags, is_outside_directory);
    std::erase_if(new_flags, is_outside_directory);
  }
  cause.flags_removed = missing_from(old_flags, new_flags);
  cause.flags_added = missing_from(new_flags, old_flags);
  if (!cause.has_flags() && old_flags != new_flags && cause.files.empty()) {  // the last of two -D or -O wins
    cause.flags_removed = old_flags;
    cause.flags_added = new_flags;
  }
  if (before.toolchain != after.toolchain) {
    cause.toolchain_before = before.toolchain;
    cause.toolchain_after = after.toolchain;
  }

  cause.kind = kind_of(cause);
  return cause;
}

Cause cause_without_source(Cause cause) {
  cause.files.clear();
  cause.kind = kind_of(cause);
  return cause;
}

}  // namespace regblame::analysis
