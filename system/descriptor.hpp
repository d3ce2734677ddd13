#pragma once
// Open files, pipes and sockets that close themselves.

#include <string>
#include <string_view>
#include <utility>

namespace regblame::system {

class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(other.release()) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor();

  int get() const { return number_; }
  int release() { return std::exchange(number_, -1); }
  explicit operator bool() const { return number_ >= 0; }

 private:
  int number_ = -1;
};

/// Throws std::system_error for errno, with `what` in front.
[[noreturn]] void throw_errno(const std::string& what);

/// False if the descriptor stopped taking bytes.
bool write_all(int descriptor, std::string_view bytes);

/// Reads to the end. Throws once more than `limit` bytes came; `name` is for that message.
std::string read_all(int descriptor, const std::string& name, std::size_t limit = std::string::npos);

/// A file with no name that a child can write to without ever blocking.
Descriptor memory_file();

/// All that was written to a memory_file().
std::string contents_of(const Descriptor& file);

}  // namespace regblame::system
