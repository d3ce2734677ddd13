#include "output/format/json.hpp"

#include <fmt/core.h>

#include <cmath>
#include <nlohmann/json.hpp>

namespace regblame::output {

using Value = nlohmann::ordered_json;

Json::Json() : value_(std::make_unique<Value>()) {}
Json::Json(const Json& other) : value_(std::make_unique<Value>(*other.value_)) {}
Json::Json(Json&& other) noexcept = default;
Json::~Json() = default;
Json::Json(bool value) : value_(std::make_unique<Value>(value)) {}
Json::Json(std::int64_t value) : value_(std::make_unique<Value>(value)) {}
Json::Json(std::string_view value) : value_(std::make_unique<Value>(value)) {}
Json::Json(double value)
    : value_(std::make_unique<Value>(value == std::floor(value) ? Value(std::llround(value)) : Value(value))) {}

Json& Json::operator=(Json other) noexcept {
  value_ = std::move(other.value_);
  return *this;
}

Json Json::object(Members members) {
  Json made;
  *made.value_ = Value::object();
  made.value_->get_ref<Value::object_t&>().reserve(members.size());
  made.add(members);
  return made;
}

Json Json::array(std::initializer_list<Json> items) {
  Json made;
  *made.value_ = Value::array();
  for (const Json& item : items) made.push(item);
  return made;
}

void Json::push(Json item) {
  value_->push_back(std::move(*item.value_));
}

Json& Json::add(Members members) & {
  for (const auto& [key, member] : members) (*value_)[std::string(key)] = std::move(*member.value_);
  return *this;
}

Json Json::merge(Json object) && {
  for (auto& [key, member] : object.value_->items()) (*value_)[key] = std::move(member);
  return std::move(*this);
}

std::string Json::dump(int indent) const {
  // A CI service obeys "##[" anywhere in its log.
  return replace_all(value_->dump(indent, ' ', true, Value::error_handler_t::replace), "##", "#\\u0023");
}

void print_json_object(Json object) {
  fmt::print("{}\n", Json::object({{"schema", 1}}).merge(std::move(object)).dump());
}

void print_json(Json::Members members) {
  fmt::print("{}\n", Json::object({{"schema", 1}}).add(members).dump());
}

Json long_list() {
  return std::string_view("\0", 1);  // which no text of ours holds
}

void print_json(Json::Members members, std::size_t count, const std::function<Json(std::size_t)>& item) {
  const std::string frame = Json::object({{"schema", 1}}).add(members).dump();
  const std::string mark = long_list().dump();
  const std::size_t index = frame.find(": " + mark) + 2;
  fmt::print("{}[", frame.substr(0, index));
  for (std::size_t at = 0; at < count; ++at)
    fmt::print("{}\n    {}", at > 0 ? "," : "", replace_all(item(at).dump(), "\n", "\n    "));
  fmt::print("{}]{}\n", count > 0 ? "\n  " : "", frame.substr(index + mark.size()));
}

}  // namespace regblame::output
