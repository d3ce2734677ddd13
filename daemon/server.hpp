#pragma once
// The sockets. One thread moves bytes; compiles and queries have threads of their own, so neither waits for the other.

#include <chrono>
#include <functional>

#include "protocol/client.hpp"

namespace regblame::daemon {

using Handler = std::function<protocol::Reply(const protocol::Request&)>;

/// Serves this user's clients until it is told to stop, has been idle so long, or finds its socket gone.
void serve_shared(system::Descriptor listener, const protocol::Endpoint& endpoint, std::chrono::seconds idle_limit,
                  const Handler& handler);

/// Serves one client until it hangs up.
void serve_private(system::Descriptor connection, const Handler& handler);

}  // namespace regblame::daemon
