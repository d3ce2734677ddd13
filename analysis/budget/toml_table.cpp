#include "analysis/budget/toml_table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace regblame::analysis {

toml::table parse_toml(std::string_view text, const std::string& file) {
  if (contains(text, std::string_view("\0", 1)))
    throw FileError(file + ":1", "it holds null bytes, as UTF-16 does; save it as UTF-8");
  // toml++ bounds the nesting of values, but follows a dotted key to any depth.
  constexpr std::ptrdiff_t most_dots = 200;
  std::size_t number = 0;
  for (const std::string_view line : lines_of(text)) {
    ++number;
    if (line.starts_with("<<<<<<<"))
      throw FileError(fmt::format("{}:{}", file, number), "a merge conflict is not resolved here");
    if (std::ranges::count(line, '.') > most_dots && !trim(line).starts_with('#')) {
      throw FileError(fmt::format("{}:{}", file, number), fmt::format("a line may hold at most {} dots", most_dots));
    }
  }
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    throw FileError(fmt::format("{}:{}", file, error.source().begin.line), printable(error.description()));
  }
}

TomlTable::TomlTable(const toml::table& table, std::string file, const Strings& keys)
    : file_(std::move(file)), line_(table.source().begin.line) {
  for (const auto& [key, node] : table) {
    const std::string name = lowercase(key.str());
    const std::string where = fmt::format("{}:{}", file_, key.source().begin.line);
    if (std::ranges::count(keys, name) == 0) {
      const bool stray_limit = keys.front() == "budget" && node.is_number();
      throw FileError(where, stray_limit ? fmt::format("'{}' must stand under a [[budget]] line", printable(key.str()))
                                         : fmt::format("unknown key '{}'; did you mean '{}'?", printable(key.str()),
                                                       nearest(name, keys)));
    }
    if (!nodes_.emplace(name, &node).second)
      throw FileError(where, fmt::format("'{}' is given twice, in different letter case", name));
  }
}

const toml::node* TomlTable::find(const std::string& key) const {
  const auto found = nodes_.find(key);
  return found == nodes_.end() ? nullptr : found->second;
}

std::string TomlTable::where(const std::string& key) const {
  const toml::node* node = find(key);
  return fmt::format("{}:{}", file_, node != nullptr ? node->source().begin.line : line_);
}

void TomlTable::fail(const std::string& key, std::string_view expected) const {
  throw FileError(where(key), fmt::format("'{}' must be {}", key, expected));
}

std::optional<std::string> TomlTable::text(const std::string& key) const {
  const toml::node* node = find(key);
  if (node != nullptr && !node->is_string()) fail(key, "text in quotes");
  return node != nullptr ? node->value<std::string>() : std::nullopt;
}

std::string TomlTable::required_text(const std::string& key) const {
  auto value = text(key);
  if (!value) fail(key, "given here");
  return *value;
}

Strings TomlTable::texts(const std::string& key) const {
  const toml::node* node = find(key);
  if (node == nullptr) return {};
  const toml::array* list = node->as_array();
  if (list == nullptr || (!list->empty() && !list->is_homogeneous<std::string>()))
    fail(key, R"(a list of texts, such as ["a", "b"])");
  Strings items;
  for (const toml::node& item : *list) items.push_back(item.value_or(std::string()));
  return items;
}

std::optional<std::int64_t> TomlTable::integer(const std::string& key, std::int64_t least, std::int64_t most) const {
  const toml::node* node = find(key);
  if (node == nullptr) return std::nullopt;
  const auto value = node->value_exact<std::int64_t>();
  if (!value) fail(key, node->is_string() ? "a whole number, with no quotes" : "a whole number");
  if (*value < least || *value > most) fail(key, fmt::format("from {} to {}", least, most));
  return value;
}

std::optional<double> TomlTable::number(const std::string& key) const {
  const toml::node* node = find(key);
  if (node == nullptr) return std::nullopt;
  const std::optional<double> value = node->is_number() ? node->value<double>() : std::nullopt;
  // No comparison with nan is true, so it would allow anything.
  if (!value || !std::isfinite(*value)) fail(key, "a finite number");
  return value;
}

std::optional<bool> TomlTable::boolean(const std::string& key) const {
  const toml::node* node = find(key);
  if (node != nullptr && !node->is_boolean()) fail(key, "true or false");
  return node != nullptr ? node->value<bool>() : std::nullopt;
}

std::vector<TomlTable> TomlTable::tables(const std::string& key, const Strings& keys) const {
  const toml::node* node = find(key);
  std::vector<TomlTable> found;
  if (node == nullptr) return found;
  if (const toml::table* single = node->as_table()) return {TomlTable(*single, file_, keys)};
  if (!node->is_array_of_tables()) fail(key, fmt::format("written as [[{}]], with its keys below", key));
  for (const toml::node& item : *node->as_array()) found.emplace_back(*item.as_table(), file_, keys);
  return found;
}

}  // namespace regblame::analysis
