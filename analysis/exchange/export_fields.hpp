#pragma once
// The values of an export's lines. Each reader throws on one of the wrong form. It brings in the whole JSON header.

#include <nlohmann/json.hpp>

#include "model/digest.hpp"

namespace regblame::analysis {

void require(bool holds, const char* what);

/// JSON holds only Unicode and paths are bytes, so all but plain ASCII is written as %XX.
std::string escaped(std::string_view text);
std::string unescaped(const nlohmann::json& value);
nlohmann::json escaped_list(const Strings& items);
Strings unescaped_list(const nlohmann::json& list);

Digest digest_in(const nlohmann::json& value);
std::int64_t integer_in(const nlohmann::json& value, std::int64_t largest);
/// It may be empty.
std::string commit_in(const nlohmann::json& value);

}  // namespace regblame::analysis
