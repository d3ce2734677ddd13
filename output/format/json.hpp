#pragma once
// JSON values, with the library's header kept in one file. The shapes are part of the contract: see docs/reference.md.

#include <functional>
#include <memory>
#include <nlohmann/json_fwd.hpp>

#include "model/text.hpp"

namespace regblame::output {

class Json {
 public:
  struct Member;
  using Members = std::initializer_list<Member>;

  /// null
  Json();
  Json(const Json& other);
  Json(Json&& other) noexcept;
  Json& operator=(Json other) noexcept;
  ~Json();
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

  void push(Json item);
  Json& add(Members members) &;
  Json add(Members members) && { return std::move(add(members)); }
  Json merge(Json object) &&;
  /// Bytes that are not UTF-8 become U+FFFD.
  std::string dump(int indent = 2) const;

 private:
  std::unique_ptr<nlohmann::ordered_json> value_;
};

struct Json::Member {
  std::string_view key;
  /// Its own copy. A braced list is const, and a large tree must move out of it, or be copied once for each level.
  mutable Json value;
};

/// One object on standard output, with "schema" in front.
void print_json(Json::Members members);
void print_json_object(Json object);

/// The same, where the member that holds long_list() has `count` items. Each is made only when it is written.
void print_json(Json::Members members, std::size_t count, const std::function<Json(std::size_t)>& item);
Json long_list();

}  // namespace regblame::output
