#pragma once
// The inside of the codec, for the few files that list types' fields. It brings in the whole JSON header.

#include <algorithm>
#include <boost/pfr/tuple_size.hpp>
#include <map>
#include <nlohmann/json.hpp>
#include <optional>
#include <variant>

#include "protocol/codec.hpp"

namespace regblame::protocol {

/// For each struct, the names of its fields in the order in which they are written.
using Layouts = std::map<std::string, std::vector<std::string>, std::less<>>;

/// Has a `name`, and `for_each(value, visit)`, which calls visit(name, field).
template <class Struct>
struct Fields;

template <class Struct>
concept HasFields = requires {
  Fields<Struct>::name;
};

/// For a list that is written once, and after that as its number.  Has `shortest` and `key`.
template <class List>
struct SharedList;

template <class List>
concept IsSharedList = requires {
  SharedList<List>::shortest;
};

template <class Type, template <class...> class Template>
inline constexpr bool is_a = false;
template <template <class...> class Template, class... Arguments>
inline constexpr bool is_a<Template<Arguments...>, Template> = true;

class Writer {
 public:
  template <class Value>
  nlohmann::json write(const Value& value) {
    nlohmann::json::array_t list;
    if constexpr (IsSharedList<Value>) {
      if (value.items().size() < SharedList<Value>::shortest) return value.packed();
      const auto [known, is_new] = lists_.emplace(SharedList<Value>::key(value), lists_.size());
      return is_new ? nlohmann::json(value.packed()) : nlohmann::json(known->second);
    } else if constexpr (HasFields<Value>) {
      const auto [layout, is_new] = layouts_.try_emplace(Fields<Value>::name);
      std::vector<std::string>* const names = is_new ? &layout->second : nullptr;
      list.reserve(layout->second.size());
      Fields<Value>::for_each(value, [&](std::string_view name, const auto& field) {
        if (names != nullptr) names->emplace_back(name);
        list.push_back(write(field));
      });
      return list;
    } else if constexpr (is_a<Value, std::variant>) {
      std::visit(
          [&]<class Kind>(const Kind& content) {
            list.emplace_back(Fields<Kind>::name);
            list.push_back(write(content));
          },
          value);
      return list;
    } else if constexpr (is_a<Value, std::optional>) {
      return value ? write(*value) : nlohmann::json();
    } else if constexpr (is_a<Value, std::vector>) {
      list.reserve(value.size());
      for (const auto& item : value) list.push_back(write(item));
      return list;
    } else {
      return value;
    }
  }

  std::string finish(nlohmann::json value) const;

 private:
  Layouts layouts_;
  std::map<std::string, std::size_t> lists_;
};

class Reader {
 public:
  explicit Reader(std::string_view bytes);
  const nlohmann::json& value() const { return value_; }

  template <class Value>
  void read(const nlohmann::json& from, Value& value) {
    if constexpr (IsSharedList<Value>) {
      read_shared(from, value);
    } else if constexpr (HasFields<Value>) {
      read_struct(from.get_ref<const nlohmann::json::array_t&>(), value);
    } else if constexpr (is_a<Value, std::variant>) {
      read_variant(from, value);
    } else if constexpr (is_a<Value, std::optional>) {
      if (!from.is_null()) read(from, value.emplace());
    } else if constexpr (is_a<Value, std::vector>) {
      value.clear();
      for (const nlohmann::json& item : from.get_ref<const nlohmann::json::array_t&>())
        read(item, value.emplace_back());
    } else if constexpr (std::is_same_v<Value, std::string>) {
      value = from.is_number() ? from.dump() : from.get<std::string>();  // version 1 numbered the toolchains
    } else {
      from.get_to(value);
    }
  }

 private:
  template <class List>
  void read_shared(const nlohmann::json& from, List& list) {
    if (from.is_number_unsigned() && from.get<std::size_t>() < lists_.size()) {
      list = *std::static_pointer_cast<const List>(lists_[from.get<std::size_t>()]);
      return;
    }
    list = List::unpack(from.get_ref<const std::string&>());
    if (list.items().size() >= SharedList<List>::shortest) lists_.push_back(std::make_shared<const List>(list));
  }

  /// In the order of the bytes, since shared lists are numbered in that.
  template <class Struct>
  void read_struct(const nlohmann::json::array_t& items, Struct& value) {
    const auto layout = layouts_.find(std::string_view(Fields<Struct>::name));
    if (layout == layouts_.end()) throw std::runtime_error("malformed message: a struct has no layout");
    const std::vector<std::string>& names = layout->second;
    const std::size_t count = std::min(names.size(), items.size());
    for (std::size_t next = 0; next < count;) {
      const std::size_t start = next;
      Fields<Struct>::for_each(value, [&](std::string_view name, auto& field) {
        if (next < count && name == names[next]) read(items[next++], field);
      });
      if (next == start) ++next;  // a field that this release does not have
    }
  }

  template <class... Kinds>
  void read_variant(const nlohmann::json& from, std::variant<Kinds...>& value) {
    const auto read_as = [&]<class Kind>(std::type_identity<Kind>) {
      if (from.at(0) != Fields<Kind>::name) return false;
      read(from.at(1), value.template emplace<Kind>());
      return true;
    };
    if (!(read_as(std::type_identity<Kinds>()) || ...)) throw std::runtime_error("malformed message: unknown kind");
  }

  Layouts layouts_;
  nlohmann::json value_;
  std::vector<std::shared_ptr<const void>> lists_;
};

template <class Value>
std::string encode(const Value& value) {
  Writer writer;
  nlohmann::json written = writer.write(value);
  return writer.finish(std::move(written));
}

template <class Value>
Value decode(std::string_view bytes) {
  Value value{};
  try {
    Reader reader(bytes);
    reader.read(reader.value(), value);
  } catch (const nlohmann::json::exception& error) {
    throw std::runtime_error(std::string("malformed message: ") + error.what());
  }
  return value;
}

}  // namespace regblame::protocol

/// A struct or a field that was renamed keeps the name under which it was first stored.
consteval const char* stored_name(const char* name) {
  constexpr std::pair<std::string_view, const char*> renamed[] = {
      {"Directories", "Folders"}, {"DirectoryAlias", "FolderAlias"}, {"build_config", "setup"},
      {"directories", "folders"}, {"directory", "folder"},
  };
  for (const auto& [today, stored] : renamed) {
    if (today == name) return stored;
  }
  return name;
}

// These are used inside the namespace protocol.

#define REGBLAME_VISIT_FIELD(field) visit(stored_name(#field), value.field);
#define REGBLAME_COUNT_FIELD(field) +1  // NOLINT(bugprone-macro-parentheses)

/// Names every field of a struct; one that is left out does not compile. The names of what is stored never change.
#define REGBLAME_FIELDS(space, Struct, ...)                                                        \
  template <>                                                                                      \
  struct Fields<space::Struct> {                                                                   \
    static constexpr const char* name = stored_name(#Struct);                                      \
    static_assert(boost::pfr::tuple_size_v<space::Struct> ==                                       \
                  0 NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(REGBLAME_COUNT_FIELD, __VA_ARGS__))); \
    static void for_each(auto& value, auto visit) {                                                \
      NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(REGBLAME_VISIT_FIELD, __VA_ARGS__))                 \
    }                                                                                              \
  }

#define REGBLAME_NO_FIELDS(space, Struct)        \
  template <>                                    \
  struct Fields<space::Struct> {                 \
    static constexpr const char* name = #Struct; \
    static void for_each(auto&, auto) {}         \
  }

#define REGBLAME_CODEC(Type)                \
  template std::string encode(const Type&); \
  template Type decode<Type>(std::string_view)
