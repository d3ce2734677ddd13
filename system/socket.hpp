#pragma once
// Unix sockets that only this user can reach.

#include <chrono>
#include <string>
#include <utility>

#include "system/files.hpp"

namespace regblame::system {

/// A directory on this machine that only this user can enter, short enough for socket names:
/// under XDG_RUNTIME_DIR if that fits, else under /tmp. Throws if it belongs to someone else or is open to others.
fs::path private_runtime_directory();

/// Empty if nobody listens there, or if the listener is another user.
Descriptor connect_to(const fs::path& path);

/// Replaces whatever was at `path`.
Descriptor listen_on(const fs::path& path);

std::pair<Descriptor, Descriptor> socket_pair();

/// The id of the process at the other end, or -1 if it belongs to another user.
int peer_process(int socket);

/// Makes send_all and receive fail when nothing moves for so long. Zero: wait for ever.
void set_patience(int socket, std::chrono::milliseconds patience);

/// Both throw std::system_error: `timed_out` when patience ran out.
void send_all(int socket, std::string_view bytes);
std::string receive(int socket, std::size_t count);

}  // namespace regblame::system
