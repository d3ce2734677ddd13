#pragma once
// Finds or starts the daemon of a database, and falls back on a private one.

#include <optional>

#include "protocol/messages.hpp"

namespace regblame::protocol {

/// The files through which one user's daemon for one database is found.
struct Endpoint {
  fs::path socket;
  fs::path lock;     ///< held by the daemon while it lives
  fs::path stalled;  ///< there from the time that it failed to answer until it runs again
  fs::path spool;    ///< for records that cannot be written beside the database
};
Endpoint endpoint_of(const fs::path& database);

class Client {
 public:
  explicit Client(fs::path database, bool may_share = true);
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  ~Client();

  /// Asks the shared daemon, starting it if need be; if it cannot be had, or REGBLAME_NO_DAEMON is set, asks a private
  /// one that ends with this object. Throws if neither answers, and with the daemon's message if it refuses.
  Reply ask(const Request& request);

 private:
  std::optional<Reply> ask_shared(const std::string& request);
  Reply ask_private(const std::string& request);
  void end_private();

  fs::path database_;
  bool shared_;
  system::Descriptor connection_;
  int private_daemon_ = -1;
};

/// The shared daemon's process id, if one runs. Starts none.
std::optional<int> daemon_process(const fs::path& database);

/// Returns the shared daemon's process id once it answers.
int start_daemon(const fs::path& database);

/// Returns once it has ended; false if none ran.
bool stop_daemon(const fs::path& database);

}  // namespace regblame::protocol
