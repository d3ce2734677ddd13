#include "analysis/exchange/export_fields.hpp"

#include <fmt/core.h>

#include <charconv>

namespace regblame::analysis {

using nlohmann::json;

std::string escaped(std::string_view text) {
  std::string plain;
  for (const char c : text)
    plain += c == '%' || c < ' ' || c > '~' ? fmt::format("%{:02X}", static_cast<unsigned char>(c)) : std::string(1, c);
  return plain;
}

void require(bool holds, const char* what) {
  if (!holds) throw std::runtime_error(what);
}

std::string unescaped(const json& value) {
  const auto& plain = value.get_ref<const std::string&>();
  std::string text;
  for (std::size_t at = 0; at < plain.size(); ++at) {
    unsigned byte = static_cast<unsigned char>(plain[at]);
    if (byte == '%') {
      require(at + 2 < plain.size() && std::from_chars(&plain[at + 1], &plain[at + 3], byte, 16).ptr == &plain[at + 3],
              "a % is not followed by two hex digits");
      at += 2;
    }
    require(byte != 0, "a text holds a null byte");
    text += static_cast<char>(byte);
  }
  return text;
}

json escaped_list(const Strings& items) {
  json list = json::array();
  for (const std::string& item : items) list.push_back(escaped(item));
  return list;
}

Strings unescaped_list(const json& list) {
  Strings items;
  for (const json& item : list.get_ref<const json::array_t&>()) items.push_back(unescaped(item));
  return items;
}

Digest digest_in(const json& value) {
  const auto digest = digest_from_hex(value.get_ref<const std::string&>());
  if (!digest) throw std::runtime_error("a digest is not 32 hex digits");
  return *digest;
}

std::int64_t integer_in(const json& value, std::int64_t largest) {
  require(value.is_number_integer() && value <= largest && value >= -largest,
          "a metric is not a whole number of a sane size");
  return value.get<std::int64_t>();
}

std::string commit_in(const json& value) {
  std::string id = value.get<std::string>();
  require(id.size() <= 64 && id.find_first_not_of("0123456789abcdef") == std::string::npos, "a commit id is not one");
  return id;
}

}  // namespace regblame::analysis
