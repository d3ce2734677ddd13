#include "model/digest.hpp"

#include <fmt/core.h>
#include <xxhash.h>

#include <charconv>

namespace regblame::inline model {

Digest digest_of(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return {hash.high64, hash.low64};
}

Digest file_digest(std::string_view path, std::string_view blob_id) {
  thread_local std::string bytes;  // called for each header of each compile
  return blob_id.empty() ? Digest{} : digest_of(bytes.assign(path).append(1, '\0').append(blob_id));
}

std::string to_hex(const Digest& digest) {
  return fmt::format("{:016x}{:016x}", digest.high, digest.low);
}

std::optional<Digest> digest_from_hex(std::string_view text) {
  if (text.size() != 32 || text.find_first_not_of("0123456789abcdef") != std::string_view::npos) return std::nullopt;
  Digest digest;
  std::from_chars(text.data(), text.data() + 16, digest.high, 16);
  std::from_chars(text.data() + 16, text.data() + 32, digest.low, 16);
  return digest;
}

TextList::TextList(Strings items) {
  static const auto none = std::make_shared<const Strings>();
  static const Digest digest_of_none = digest_of("");
  items_ = none;
  if (!items.empty()) items_ = std::make_shared<const Strings>(std::move(items));
  digest_ = items_->empty() ? digest_of_none : digest_of(packed());
}

TextList TextList::unpack(std::string_view packed) {
  Strings items;
  for (std::size_t end = 0; (end = packed.find('\0')) != std::string_view::npos; packed.remove_prefix(end + 1)) {
    items.emplace_back(packed.substr(0, end));
  }
  return TextList(std::move(items));
}

std::string TextList::packed() const {
  std::string bytes;
  for (const std::string& item : *items_) bytes.append(item).push_back('\0');
  return bytes;
}

}  // namespace regblame::model
