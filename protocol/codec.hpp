#pragma once
// The one codec, for messages and for what is stored. A value is CBOR, with a version and the names of each struct's
// fields in front. Fields are matched by name: one that the bytes lack keeps its default, and an unknown one is
// skipped.

#include <string>
#include <string_view>

namespace regblame::protocol {

/// Both exist for each type that some file gives to REGBLAME_CODEC; see protocol/fields.hpp.
template <class Value>
std::string encode(const Value& value);

/// Throws if the bytes are not such a value.
template <class Value>
Value decode(std::string_view bytes);

/// Throws unless `bytes` is CBOR of bounded depth, with no floats, whose lengths are all stated and all fit.
/// The CBOR reader recurses and trusts lengths, so this comes first.
void check_cbor(std::string_view bytes);

}  // namespace regblame::protocol
