#pragma once
// Values as CBOR: a struct is the list of its fields, in order. Recipes and spooled records are stored like this, so
// the structs in them may only gain fields at their end; fields that the bytes lack keep their defaults.

#include <string>
#include <string_view>

namespace regblame::core {

/// Both exist for the types that codec.cpp lists.
template <class Value>
std::string encode(const Value& value);

/// Throws if the bytes are not such a value.
template <class Value>
Value decode(std::string_view bytes);

}  // namespace regblame::core
