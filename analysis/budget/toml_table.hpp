#pragma once
// Strict reading of our TOML files: every key is known and of the right type, or the error says where and what.

#include <toml++/toml.h>

#include "analysis/budget/config.hpp"

namespace regblame::analysis {

toml::table parse_toml(std::string_view text, const std::string& file);

class TomlTable {
 public:
  /// Throws if the table has a key that is not among `keys`. Letter case does not matter.
  TomlTable(const toml::table& table, std::string file, const Strings& keys);

  std::optional<std::string> text(const std::string& key) const;
  std::string required_text(const std::string& key) const;
  Strings texts(const std::string& key) const;
  std::optional<std::int64_t> integer(const std::string& key, std::int64_t least, std::int64_t most) const;
  std::optional<double> number(const std::string& key) const;
  std::optional<bool> boolean(const std::string& key) const;
  std::vector<TomlTable> tables(const std::string& key, const Strings& keys) const;

  /// "regblame.toml:7": of the key, or of the table if it has no such key.
  std::string where(const std::string& key = {}) const;
  [[noreturn]] void fail(const std::string& key, std::string_view expected) const;

 private:
  const toml::node* find(const std::string& key) const;

  std::string file_;
  std::size_t line_;
  std::map<std::string, const toml::node*> nodes_;
};

}  // namespace regblame::analysis
