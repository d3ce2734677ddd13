#include "protocol/client.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "protocol/framing.hpp"
#include "system/socket.hpp"

namespace regblame::protocol {
namespace {

using namespace std::chrono_literals;
using system::Descriptor;

/// A daemon at work says so every second, so this much silence means that it is frozen.
constexpr auto longest_silence = 5s;

std::string daemon_program() {
  const fs::path beside = system::own_executable().parent_path() / "regblamed";
  return system::is_present(beside) ? beside.string() : "regblamed";
}

Reply exchange(const Descriptor& socket, const std::string& request, std::chrono::seconds patience) {
  system::set_patience(socket.get(), patience);
  system::send_all(socket.get(), request);
  while (true) {
    const std::size_t size = body_size(system::receive(socket.get(), header_size));
    Reply reply = parse_reply(system::receive(socket.get(), size));
    if (!std::holds_alternative<Working>(reply)) return reply;
  }
}

Descriptor connect_or_start(const fs::path& database, const Endpoint& endpoint) {
  if (Descriptor socket = system::connect_to(endpoint.socket)) return socket;
  // Of many that start one at once, one daemon gets the lock. Each closes its standard input once the socket is up.
  auto [ours, theirs] = system::socket_pair();
  const int starter = system::start_detached({daemon_program(), "--shared", database.string()}, theirs.get());
  theirs = Descriptor();
  system::set_patience(ours.get(), longest_silence);
  char nothing = 0;
  const bool ready = ::read(ours.get(), &nothing, 1) == 0;
  ::waitpid(starter, nullptr, ready ? 0 : WNOHANG);
  return system::connect_to(endpoint.socket);
}

bool has_ended(const Endpoint& endpoint, std::chrono::seconds patience) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (!system::lock_file(endpoint.lock, false)) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(5ms);
  }
  return true;
}

}  // namespace

Endpoint endpoint_of(const fs::path& database) {
  const fs::path directory = system::private_runtime_directory();
  const auto stem_for = [&](const std::string& release) {
    return (directory / std::to_string(std::hash<std::string>{}(database.string() + '\0' + release))).string();
  };
  // With the release in the name, a daemon of another one is never met; it ends when it has been idle.
  const std::string stem = stem_for(REGBLAME_VERSION "/" + std::to_string(version));
  // The spool keeps the name that the first release gave it, so that an upgrade leaves no record behind.
  return {.socket = stem + ".sock",
          .lock = stem + ".lock",
          .stalled = stem + ".stalled",
          .spool = stem_for("0.1.0") + ".spool"};
}

Client::Client(fs::path database, bool may_share)
    : database_(std::move(database)), shared_(may_share && !system::is_on(system::variable("REGBLAME_NO_DAEMON"))) {}

Client::~Client() {
  end_private();
}

Reply Client::ask(const Request& request) {
  const std::string bytes = frame(request);
  std::optional<Reply> reply = shared_ ? ask_shared(bytes) : std::nullopt;
  if (!reply) reply = ask_private(bytes);
  if (const auto* refusal = std::get_if<Refusal>(&*reply)) throw std::runtime_error(refusal->message);
  return std::move(*reply);
}

std::optional<Reply> Client::ask_shared(const std::string& request) {
  // Twice, since the daemon may have been stopped while the compiler ran.
  for (int attempt = 0; attempt < 2; ++attempt) {
    Endpoint endpoint;
    try {
      endpoint = endpoint_of(database_);
      if (system::is_present(endpoint.stalled) && !system::lock_file(endpoint.lock, false)) break;
      if (!connection_) connection_ = connect_or_start(database_, endpoint);
      if (connection_) return exchange(connection_, request, longest_silence);
    } catch (const std::system_error& error) {
      connection_ = Descriptor();
      if (error.code() != std::errc::timed_out) continue;
      std::error_code ignored;
      fs::create_directory(endpoint.stalled, ignored);  // spares the rest of the build the same wait
      break;
    } catch (const std::runtime_error&) {
      break;
    }
  }
  shared_ = false;
  connection_ = Descriptor();
  return std::nullopt;
}

Reply Client::ask_private(const std::string& request) {
  for (int attempt = 1;; ++attempt) {
    try {
      if (!connection_) {
        auto [ours, theirs] = system::socket_pair();
        private_daemon_ = system::start_detached({daemon_program(), "--private", database_.string()}, theirs.get());
        connection_ = std::move(ours);
      }
      return exchange(connection_, request, 6 * longest_silence);
    } catch (const std::system_error&) {
      if (private_daemon_ > 0) ::kill(private_daemon_, SIGKILL);
      end_private();
      if (attempt == 2) throw;
    }
  }
}

void Client::end_private() {
  connection_ = Descriptor();
  if (private_daemon_ > 0) ::waitpid(std::exchange(private_daemon_, -1), nullptr, 0);
}

std::optional<int> daemon_process(const fs::path& database) {
  const Descriptor socket = system::connect_to(endpoint_of(database).socket);
  return socket ? std::optional(system::peer_process(socket.get())) : std::nullopt;
}

int start_daemon(const fs::path& database) {
  const Descriptor socket = connect_or_start(database, endpoint_of(database));
  if (!socket) throw std::runtime_error("regblamed did not start; run '" + daemon_program() + " --version' to see why");
  return std::get<Running>(exchange(socket, frame(Request{Status{}}), longest_silence)).pid;
}

bool stop_daemon(const fs::path& database) {
  const Endpoint endpoint = endpoint_of(database);
  const Descriptor socket = system::connect_to(endpoint.socket);
  if (!socket) return false;
  const int process = system::peer_process(socket.get());
  system::send_all(socket.get(), frame(Request{Stop{}}));
  // A build that goes on may have started the next daemon by now; then ours is no longer there to be killed.
  if (!has_ended(endpoint, longest_silence) && process > 0 && daemon_process(database) == process) {
    ::kill(process, SIGKILL);
    has_ended(endpoint, longest_silence);
  }
  return true;
}

}  // namespace regblame::protocol
