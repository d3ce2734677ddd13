#pragma once
// Fingerprints of content. They are stored and shared, so how they are computed is part of the formats.

#include <compare>
#include <cstdint>
#include <memory>

#include "model/text.hpp"

namespace regblame::inline model {

/// XXH3-128. The digest of a set is the sum of its members' digests, so a walk through history can keep it up to date
/// one changed file at a time.
struct Digest {
  std::uint64_t high = 0;
  std::uint64_t low = 0;

  auto operator<=>(const Digest&) const = default;
  Digest& operator+=(const Digest& other) { return *this = {high + other.high, low + other.low}; }
  Digest& operator-=(const Digest& other) { return *this = {high - other.high, low - other.low}; }
};

struct DigestHash {
  std::size_t operator()(const Digest& digest) const noexcept { return digest.low; }
};

Digest digest_of(std::string_view bytes);

/// What one file adds to the digest of a set of files. A file that is not there has an empty id, and adds nothing.
Digest file_digest(std::string_view path, std::string_view blob_id);

std::string to_hex(const Digest& digest);
std::optional<Digest> digest_from_hex(std::string_view text);

/// A list that thousands of measurements share: cheap to copy, and compared by digest.
class TextList {
 public:
  TextList() : TextList(Strings{}) {}
  explicit TextList(Strings items);
  /// The inverse of packed().
  static TextList unpack(std::string_view packed);

  const Strings& items() const { return *items_; }
  const Digest& digest() const { return digest_; }
  /// Every item, each ended by a null byte.
  std::string packed() const;
  bool operator==(const TextList& other) const { return digest_ == other.digest_; }

 private:
  std::shared_ptr<const Strings> items_;
  Digest digest_;
};

}  // namespace regblame::model
