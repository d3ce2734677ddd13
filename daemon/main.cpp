// regblamed: started by regblame and regblame-launch, never by hand. Its standard input is a socket to its starter.

#include <fcntl.h>
#include <malloc.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "daemon/server.hpp"
#include "daemon/service.hpp"
#include "system/socket.hpp"

namespace {

using namespace regblame;
using namespace std::chrono_literals;

system::Descriptor take_standard_input() {
  system::Descriptor taken(::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
  const system::Descriptor nothing(::open("/dev/null", O_RDONLY));
  ::dup2(nothing.get(), STDIN_FILENO);
  return taken;
}

/// Empty if another daemon is there. One that is still starting, or already stopping, is waited for.
system::Descriptor become_the_only_one(const protocol::Endpoint& endpoint) {
  for (int attempt = 0; attempt < 400; ++attempt) {
    if (system::Descriptor lock = system::lock_file(endpoint.lock, false)) return lock;
    if (system::connect_to(endpoint.socket)) break;
    std::this_thread::sleep_for(10ms);
  }
  return {};
}

void run_shared(const fs::path& database, system::Descriptor starter) {
  if (::fork() != 0) ::_exit(0);  // no child of the compiler that the launcher may become
  const protocol::Endpoint endpoint = protocol::endpoint_of(database);
  const system::Descriptor lock = become_the_only_one(endpoint);
  if (!lock) return;
  // It takes a file for each compile that is under way, and the limits of its first client are not those of the others.
  for (const auto resource : {RLIMIT_NOFILE, RLIMIT_FSIZE, RLIMIT_AS, RLIMIT_CPU}) {
    rlimit limit{};
    ::getrlimit(resource, &limit);
    limit.rlim_cur = limit.rlim_max;
    ::setrlimit(resource, &limit);
  }
  system::Descriptor listener = system::listen_on(endpoint.socket);
  starter = system::Descriptor();

  const std::chrono::seconds idle_limit(to_integer(system::variable("REGBLAME_IDLE_SECONDS")).value_or(600));
  daemon::Service service(database);
  daemon::serve_shared(std::move(listener), endpoint, idle_limit,
                       [&](const auto& request) { return service.answer(request); });
}

}  // namespace

int main(int count, char** words) try {
  const std::string_view mode = count > 1 ? words[1] : "";
  if (mode == "--version") return system::write_all(STDOUT_FILENO, "regblamed " REGBLAME_VERSION "\n") ? 0 : 2;
  if (count != 3 || (mode != "--shared" && mode != "--private")) {
    const bool asked = mode == "--help" || mode == "-h";
    system::write_all(asked ? STDOUT_FILENO : STDERR_FILENO,
                      "regblamed starts by itself. To control it: regblame daemon start|stop|status\n");
    return asked ? 0 : 2;
  }
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  std::signal(SIGCHLD, SIG_DFL);
  // Threads that share an arena wait for each other, and one of their own would grow by a system call for each page.
  // Either costs a first query a quarter of its time. The pad is address space, and no memory until it is used.
  ::mallopt(M_ARENA_MAX, 4);
  ::mallopt(M_TOP_PAD, 64 << 20);
  if (mode == "--shared") {
    run_shared(words[2], take_standard_input());
  } else {
    daemon::Service service(words[2]);
    daemon::serve_private(take_standard_input(), [&](const auto& request) { return service.answer(request); });
  }
  return 0;
} catch (const std::exception& error) {
  system::write_all(STDERR_FILENO, std::string("regblamed: error: ") + error.what() + "\n");
  return 2;
}
