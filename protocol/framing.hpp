#pragma once
// Messages as bytes: "RGB", a version byte, a little-endian length of four bytes, and a body of that length:
// a byte that says whether it is a query, and the encoded message.

#include <string>
#include <string_view>

#include "protocol/messages.hpp"

namespace regblame::protocol {

inline constexpr char version = 4;
inline constexpr std::size_t header_size = 8;
inline constexpr std::size_t largest_message = std::size_t{256} << 20;

std::string frame(const Request& request);
std::string frame(const Reply& reply);

/// The length that a header announces. Throws on another program's bytes, another version, or too great a length.
std::size_t body_size(std::string_view header);

/// Both throw on anything that frame() could not have written.
Request parse_request(std::string_view body);
Reply parse_reply(std::string_view body);

/// Without parsing it, which for an import takes long.
bool is_query(std::string_view body);

}  // namespace regblame::protocol
