#include "system/descriptor.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <stdexcept>
#include <system_error>

namespace regblame::system {

Descriptor::~Descriptor() {
  if (number_ >= 0) ::close(number_);
}

void throw_errno(const std::string& what) {
  throw std::system_error(errno, std::generic_category(), what);
}

bool write_all(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor, bytes.data(), bytes.size());
    if (written >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(written));
    } else if (errno == EAGAIN) {
      pollfd waiting{descriptor, POLLOUT, 0};
      ::poll(&waiting, 1, -1);
    } else if (errno != EINTR) {
      return false;
    }
  }
  return true;
}

std::string read_all(int descriptor, const std::string& name, std::size_t limit) {
  const auto require_fit = [&](std::size_t size) {
    if (size > limit)
      throw std::runtime_error(name + " is larger than the limit of " + std::to_string(limit >> 20) + " MiB");
  };
  std::string bytes;
  if (struct stat status{}; ::fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode)) {
    require_fit(static_cast<std::size_t>(status.st_size));
    bytes.reserve(static_cast<std::size_t>(status.st_size));
  }
  std::array<char, 65536> buffer;
  while (true) {
    const ssize_t count = ::read(descriptor, buffer.data(), buffer.size());
    if (count == 0) return bytes;
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) throw_errno("cannot read " + name);
    bytes.append(buffer.data(), static_cast<std::size_t>(count));
    require_fit(bytes.size());
  }
}

Descriptor memory_file() {
  Descriptor file(::memfd_create("regblame", MFD_CLOEXEC));
  // Appending, because nvcc --threads has several processes writing at once.
  if (!file || ::fcntl(file.get(), F_SETFL, O_APPEND) != 0) throw_errno("cannot make a file in memory");
  return file;
}

std::string contents_of(const Descriptor& file) {
  ::lseek(file.get(), 0, SEEK_SET);
  return read_all(file.get(), "a program's output");
}

}  // namespace regblame::system
