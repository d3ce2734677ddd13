#include "system/socket.hpp"

#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "system/process.hpp"

namespace regblame::system {
namespace {

sockaddr_un address_of(const fs::path& path) {
  sockaddr_un address{};
  address.sun_family = AF_UNIX;
  if (path.native().size() >= sizeof address.sun_path)
    throw std::runtime_error(path.string() + " is too long for a socket");
  path.native().copy(address.sun_path, sizeof address.sun_path);
  return address;
}

[[noreturn]] void throw_lost(ssize_t result) {
  if (result == 0) errno = ECONNRESET;
  if (errno == EAGAIN) errno = ETIMEDOUT;
  throw_errno("no answer from the daemon");
}

}  // namespace

fs::path private_runtime_directory() {
  constexpr std::size_t longest_base = 64;  // a socket's path holds 108 bytes
  std::string base = variable("XDG_RUNTIME_DIR");
  if (!base.starts_with('/') || base.size() > longest_base || ::access(base.c_str(), W_OK) != 0) base = "/tmp";
  fs::path directory = base + "/regblame-" + std::to_string(::geteuid());
  ::mkdir(directory.c_str(), 0700);
  struct stat status {};
  if (::lstat(directory.c_str(), &status) != 0) throw_errno("cannot make the directory " + directory.string());
  if (!S_ISDIR(status.st_mode) || status.st_uid != ::geteuid() || (status.st_mode & 077) != 0) {
    throw std::runtime_error(directory.string() + " is not a directory private to this user");
  }
  return directory;
}

Descriptor connect_to(const fs::path& path) {
  const sockaddr_un address = address_of(path);
  Descriptor socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  set_patience(socket.get(), std::chrono::seconds(1));  // a frozen listener's queue may be full
  if (::connect(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) return {};
  if (peer_process(socket.get()) < 0) return {};
  return socket;
}

Descriptor listen_on(const fs::path& path) {
  const sockaddr_un address = address_of(path);
  Descriptor socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  ::unlink(path.c_str());
  if (::bind(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      ::listen(socket.get(), SOMAXCONN) != 0) {
    throw_errno("cannot listen on " + path.string());
  }
  return socket;
}

std::pair<Descriptor, Descriptor> socket_pair() {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) throw_errno("cannot make a socket");
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

int peer_process(int socket) {
  ucred peer{};
  socklen_t size = sizeof peer;
  return ::getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == ::geteuid() ? peer.pid : -1;
}

void set_patience(int socket, std::chrono::milliseconds patience) {
  const timeval limit{patience.count() / 1000, patience.count() % 1000 * 1000};
  ::setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
  ::setsockopt(socket, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit);
}

void send_all(int socket, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t sent = ::send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno == EINTR) continue;
    if (sent <= 0) throw_lost(sent);
    bytes.remove_prefix(static_cast<std::size_t>(sent));
  }
}

std::string receive(int socket, std::size_t count) {
  std::string bytes(count, '\0');
  for (std::size_t filled = 0; filled < count;) {
    const ssize_t got = ::recv(socket, bytes.data() + filled, count - filled, 0);
    if (got < 0 && errno == EINTR) continue;
    if (got <= 0) throw_lost(got);
    filled += static_cast<std::size_t>(got);
  }
  return bytes;
}

}  // namespace regblame::system
