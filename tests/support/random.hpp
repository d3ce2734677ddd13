#pragma once
// Seeded input for property tests.

#include <random>

#include "model/text.hpp"

namespace regblame::test {

class Random {
 public:
  explicit Random(unsigned seed) : engine_(seed) {}

  std::size_t below(std::size_t end) { return engine_() % end; }
  std::int64_t number(std::size_t end) { return static_cast<std::int64_t>(below(end)); }
  std::string one_of(const Strings& choices) { return choices[below(choices.size())]; }

  std::string text(std::string_view alphabet, std::size_t longest) {
    std::string made;
    for (std::size_t left = 1 + below(longest); left > 0; --left) made += alphabet[below(alphabet.size())];
    return made;
  }

  /// With a few bytes changed, dropped or repeated.
  std::string damaged(std::string sound) {
    for (std::size_t left = 1 + below(4); left > 0 && !sound.empty(); --left) {
      const std::size_t at = below(sound.size());
      const std::size_t kind = below(3);
      if (kind == 0) sound[at] = static_cast<char>(below(256));
      if (kind == 1) sound.erase(at, below(12));
      if (kind == 2) sound.insert(at, sound.substr(below(sound.size()), below(24)));
    }
    return sound;
  }

 private:
  std::mt19937 engine_;
};

}  // namespace regblame::test
