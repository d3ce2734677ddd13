#include "protocol/codec.hpp"

#include <boost/pfr/core.hpp>
#include <nlohmann/json.hpp>

#include "core/history/answers.hpp"
#include "daemon/compile/plan.hpp"

namespace regblame::core {
namespace {

using nlohmann::json;

template <class Type>
constexpr bool is_optional = false;
template <class Type>
constexpr bool is_optional<std::optional<Type>> = true;
template <class Type>
constexpr bool is_vector = false;
template <class Type>
constexpr bool is_vector<std::vector<Type>> = true;

/// A long list is written once, and after that as its number.
constexpr std::size_t shortest_shared_list = 4;
using ListNumbers = std::map<Digest, std::size_t>;

template <class Value>
json packed(const Value& value, ListNumbers& lists) {
  if constexpr (std::is_same_v<Value, TextList>) {
    if (value.items().size() < shortest_shared_list) return value.packed();
    const auto [list, is_new] = lists.emplace(value.digest(), lists.size());
    return is_new ? json(value.packed()) : json(list->second);
  } else if constexpr (is_optional<Value>) {
    return value ? packed(*value, lists) : json();
  } else if constexpr (is_vector<Value>) {
    json::array_t list;
    list.reserve(value.size());
    for (const auto& item : value) list.push_back(packed(item, lists));
    return list;
  } else if constexpr (std::is_aggregate_v<Value>) {
    json::array_t list;
    list.reserve(boost::pfr::tuple_size_v<Value>);
    boost::pfr::for_each_field(value, [&](const auto& field) { list.push_back(packed(field, lists)); });
    return list;
  } else {
    return value;
  }
}

template <class Value>
void unpack(const json& from, Value& value, std::vector<TextList>& lists) {
  if constexpr (std::is_same_v<Value, TextList>) {
    if (from.is_number_unsigned() && from.get<std::size_t>() < lists.size()) {
      value = lists[from.get<std::size_t>()];
      return;
    }
    value = TextList::unpack(from.get_ref<const std::string&>());
    if (value.items().size() >= shortest_shared_list) lists.push_back(value);
  } else if constexpr (is_optional<Value>) {
    if (!from.is_null()) unpack(from, value.emplace(), lists);
  } else if constexpr (is_vector<Value>) {
    for (const json& item : from.get_ref<const json::array_t&>()) unpack(item, value.emplace_back(), lists);
  } else if constexpr (std::is_aggregate_v<Value>) {
    const auto& list = from.get_ref<const json::array_t&>();
    boost::pfr::for_each_field(value, [&](auto& field, std::size_t index) {
      if (index < list.size()) unpack(list[index], field, lists);
    });
  } else {
    if (from.is_number_float()) throw std::runtime_error("malformed record: a number is not whole");
    from.get_to(value);
  }
}

}  // namespace

template <class Value>
std::string encode(const Value& value) {
  std::string bytes;
  ListNumbers lists;
  json::to_cbor(packed(value, lists), bytes);
  return bytes;
}

template <class Value>
Value decode(std::string_view bytes) {
  Value value{};
  try {
    std::vector<TextList> lists;
    unpack(json::from_cbor(bytes), value, lists);
  } catch (const json::exception& error) {
    throw std::runtime_error(std::string("malformed record: ") + error.what());
  }
  return value;
}

#define REGBLAME_CODEC(Type)                \
  template std::string encode(const Type&); \
  template Type decode<Type>(std::string_view)

REGBLAME_CODEC(Blame);
REGBLAME_CODEC(CompilePlan);
REGBLAME_CODEC(Comparison);
REGBLAME_CODEC(KernelLog);
REGBLAME_CODEC(Kernels);
REGBLAME_CODEC(LinkPart);
REGBLAME_CODEC(Question);
REGBLAME_CODEC(Recipe);
REGBLAME_CODEC(Record);
REGBLAME_CODEC(Snapshot);
REGBLAME_CODEC(Export);
REGBLAME_CODEC(std::vector<Digest>);
REGBLAME_CODEC(Overview);
REGBLAME_CODEC(std::string);
REGBLAME_CODEC(Gaps);
REGBLAME_CODEC(Trial);
REGBLAME_CODEC(std::size_t);
REGBLAME_CODEC(std::vector<ReplayableUnit>);

}  // namespace regblame::core
