#pragma once
// JSON values, with the library's header kept in one file. The shapes are part of the contract: see docs/json.md.

#include <functional>
#include <memory>
#include <nlohmann/json_fwd.hpp>

#include "model/text.hpp"

namespace regblame::output {

/// A value that is put into another is moved there, so that a large tree is not copied once for each level.
class Json {
 public:
  using Members = std::initializer_list<std::pair<std::string_view, Json>>;

  /// null
  Json();
  Json(bool value);
  Json(int value) : Json(std::int64_t{value}) {}
  Json(std::size_t value) : Json(static_cast<std::int64_t>(value)) {}
  Json(std::int64_t value);
  /// A whole number is written as one.
  Json(double value);
  Json(std::string_view value);
  Json(const std::string& value) : Json(std::string_view(value)) {}
  Json(const char* value) : Json(std::string_view(value)) {}
  template <class Value>
  Json(const std::optional<Value>& value) : Json(value ? Json(*value) : Json()) {}

  static Json object(Members members);
  static Json array(std::initializer_list<Json> items = {});
  template <class Items, class Convert = std::identity>
  static Json list(const Items& items, Convert convert = {}) {
    Json made = array();
    for (const auto& item : items) made.push(convert(item));
    return made;
  }
  /// null for an empty text.
  static Json known(std::string_view text) { return text.empty() ? Json() : Json(text); }

  void push(const Json& item);
  Json& add(Members members);
  Json& merge(const Json& object);

  /// Bytes that are not UTF-8 become U+FFFD.
  std::string dump(int indent = 2) const;

 private:
  std::shared_ptr<nlohmann::ordered_json> value_;
};

/// One object on standard output, with "schema" in front.
void print_json(Json::Members members);
void print_json_object(const Json& object);

/// The same, where the member that holds long_list() has `count` items. Each is made only when it is written.
void print_json(Json::Members members, std::size_t count, const std::function<Json(std::size_t)>& item);
Json long_list();

}  // namespace regblame::output
