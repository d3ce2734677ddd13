#include "daemon/server.hpp"

#include <array>
#include <boost/asio/io_context.hpp>
#include <boost/asio/local/stream_protocol.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/read.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/thread_pool.hpp>
#include <boost/asio/write.hpp>

#include "protocol/framing.hpp"
#include "system/socket.hpp"

namespace regblame::daemon {
namespace {

namespace asio = boost::asio;
using Local = asio::local::stream_protocol;
using Clock = std::chrono::steady_clock;
using Error = boost::system::error_code;
using namespace std::chrono_literals;

struct Server {
  Server(const Handler& answer, std::size_t compile_threads) : handler(answer), compiles(compile_threads) {}

  const Handler& handler;
  // These three are for the socket thread alone.
  std::size_t sessions = 0;
  Clock::time_point last_active = Clock::now();
  std::function<void()> stop = [] {};
  asio::io_context io{1};
  asio::thread_pool compiles;
  asio::thread_pool queries{1};
};

class Session : public std::enable_shared_from_this<Session> {
 public:
  Session(Server& server, int socket) : server_(server), socket_(server.io, Local(), socket), pulse_(server.io) {
    ++server_.sessions;
  }
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session() {
    --server_.sessions;
    server_.last_active = Clock::now();
  }

  void read_header() {
    asio::async_read(socket_, asio::buffer(header_), [self = shared_from_this()](Error error, std::size_t) {
      if (!error)
        self->or_refuse([&] { self->read_body(protocol::body_size({self->header_.data(), self->header_.size()})); });
    });
  }

 private:
  void or_refuse(const std::function<void()>& step) {
    try {
      step();
    } catch (const std::exception& error) {
      send(protocol::frame(protocol::Reply{protocol::Refusal{error.what()}}), false);
    }
  }

  void read_body(std::size_t size) {
    // Past what one read takes, the buffer grows with what arrives, not with what was announced.
    bytes_ = std::string();
    bytes_.reserve(std::min<std::size_t>(size, 64 << 10));
    asio::async_read(socket_, asio::dynamic_buffer(bytes_), asio::transfer_exactly(size),
                     [self = shared_from_this()](Error error, std::size_t) {
                       if (!error) self->start_work();
                     });
  }

  void start_work() {
    const bool query = protocol::is_query(bytes_);
    // A build must not hang on a daemon that is alive but stuck.
    beats_left_ = query ? -1 : 60;
    beat();
    asio::post(query ? server_.queries : server_.compiles, [self = shared_from_this(), body = std::move(bytes_),
                                                            busy = asio::make_work_guard(server_.io)]() mutable {
      std::optional<std::string> reply = self->reply_to(std::move(body));
      asio::io_context& io = self->server_.io;
      asio::post(io, [session = std::move(self), reply = std::move(reply)]() mutable {
        if (!reply) return session->stop_server();
        session->send(std::move(*reply), true);
      });
    });
  }

  /// Nothing if the daemon is asked to stop.
  std::optional<std::string> reply_to(std::string body) const {
    try {
      const protocol::Request request = protocol::parse_request(std::exchange(body, {}));
      if (std::holds_alternative<protocol::Stop>(request)) return std::nullopt;
      return protocol::frame(server_.handler(request));
    } catch (const std::exception& error) {
      return protocol::frame(protocol::Reply{protocol::Refusal{error.what()}});
    }
  }

  void stop_server() {
    beats_left_ = 0;
    pulse_.cancel();
    server_.stop();
  }

  void beat() {
    pulse_.expires_after(1s);
    pulse_.async_wait([self = shared_from_this()](Error error) {
      if (error || self->beats_left_ == 0) return;
      --self->beats_left_;
      const std::string working = protocol::frame(protocol::Reply{protocol::Working{}});
      if (::send(self->socket_.native_handle(), working.data(), working.size(), MSG_NOSIGNAL | MSG_DONTWAIT) > 0)
        self->beat();
    });
  }

  void send(std::string reply, bool go_on) {
    beats_left_ = 0;
    pulse_.cancel();
    bytes_ = std::move(reply);
    asio::async_write(socket_, asio::buffer(bytes_), [self = shared_from_this(), go_on](Error error, std::size_t) {
      if (!error && go_on) self->read_header();
    });
  }

  Server& server_;
  Local::socket socket_;
  asio::steady_timer pulse_;
  std::array<char, protocol::header_size> header_{};
  std::string bytes_;
  std::int64_t beats_left_ = 0;
};

class Listener {
 public:
  Listener(Server& server, int socket, const protocol::Endpoint& endpoint, std::chrono::seconds idle_limit)
      : server_(server),
        endpoint_(endpoint),
        idle_limit_(idle_limit),
        acceptor_(server.io, Local(), socket),
        timer_(server.io),
        signals_(server.io, SIGTERM, SIGINT),
        inode_(socket_inode()) {
    acceptor_.non_blocking(true);
    server_.stop = [this] { stop(); };
    signals_.async_wait([this](Error, int) { stop(); });
    accept();
    tick();
  }

 private:
  std::uint64_t socket_inode() const { return system::stamp_of(endpoint_.socket).value_or(system::FileStamp{}).inode; }

  void accept() {
    acceptor_.async_wait(Local::acceptor::wait_read, [this](Error error) {
      if (error) return;
      // Asio's own accept leaves the socket open in the git processes that we start.
      while (system::Descriptor client{::accept4(acceptor_.native_handle(), nullptr, nullptr, SOCK_CLOEXEC)}) {
        if (system::peer_process(client.get()) >= 0)
          std::make_shared<Session>(server_, client.release())->read_header();
      }
      accept();
    });
  }

  void tick() {
    std::error_code absent;
    fs::remove(endpoint_.stalled, absent);
    const bool idle = server_.sessions == 0 && Clock::now() - server_.last_active >= idle_limit_;
    if (idle || socket_inode() != inode_) return stop();
    timer_.expires_after(1s);
    timer_.async_wait([this](Error error) {
      if (!error) tick();
    });
  }

  /// Clients in the middle of a compile find the connection closed, and ask the next daemon.
  void stop() {
    std::error_code absent;
    if (socket_inode() == inode_) fs::remove(endpoint_.socket, absent);
    server_.io.stop();
  }

  Server& server_;
  const protocol::Endpoint& endpoint_;
  std::chrono::seconds idle_limit_;
  Local::acceptor acceptor_;
  asio::steady_timer timer_;
  asio::signal_set signals_;
  std::uint64_t inode_;
};

}  // namespace

void serve_shared(system::Descriptor listener, const protocol::Endpoint& endpoint, std::chrono::seconds idle_limit,
                  const Handler& handler) {
  Server server(handler, 4);
  const Listener listening(server, listener.release(), endpoint, idle_limit);
  server.io.run();
  server.compiles.join();
  server.queries.join();
}

void serve_private(system::Descriptor connection, const Handler& handler) {
  Server server(handler, 1);
  std::make_shared<Session>(server, connection.release())->read_header();
  server.io.run();
}

}  // namespace regblame::daemon
