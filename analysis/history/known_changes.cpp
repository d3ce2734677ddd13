#include "analysis/history/known_changes.hpp"

namespace regblame::analysis {
namespace {

// After the first line come fields that each end in a null byte: a key; the path and both ids of each change; an empty
// one. Then the next key.
std::string first_line_for(std::string_view fields) {
  return "regblame changes 1 " + to_hex(digest_of(fields)) + "\n";
}

std::string take_field(std::string_view& fields) {
  std::string field(fields.substr(0, fields.find('\0')));
  fields.remove_prefix(std::min(field.size() + 1, fields.size()));
  return field;
}

}  // namespace

std::string pack_changes(const KnownChanges& changes) {
  std::string fields;
  const auto add = [&](std::string_view field) { fields.append(field).push_back('\0'); };
  for (const auto& [key, list] : changes) {
    add(key);
    for (const PathChange& change : *list) {
      add(change.path);
      add(change.before);
      add(change.after);
    }
    add("");
  }
  return first_line_for(fields) + fields;
}

KnownChanges unpack_changes(std::string_view bytes) {
  std::string_view fields = bytes.substr(bytes.find('\n') + 1);
  if (!bytes.starts_with(first_line_for(fields))) return {};
  KnownChanges known;
  while (!fields.empty()) {
    std::string key = take_field(fields);
    PathChanges changes;
    for (std::string path = take_field(fields); !path.empty(); path = take_field(fields))
      changes.push_back({.path = std::move(path), .before = take_field(fields), .after = take_field(fields)});
    known.emplace(std::move(key), std::make_shared<const PathChanges>(std::move(changes)));
  }
  return known;
}

}  // namespace regblame::analysis
