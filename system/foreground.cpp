#include "system/foreground.hpp"

#include <fcntl.h>
#include <poll.h>
#include <pty.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>

namespace regblame::system {
namespace {

/// Stands in for one of our output streams.
class Capture {
 public:
  explicit Capture(int stream) {
    termios settings{};
    winsize size{};
    int master = -1;
    int slave = -1;
    if (::tcgetattr(stream, &settings) == 0) {
      ::ioctl(stream, TIOCGWINSZ, &size);
      settings.c_oflag &= ~static_cast<tcflag_t>(OPOST);  // the real terminal adds the carriage returns
      if (::openpty(&master, &slave, nullptr, &settings, &size) == 0) {
        terminal_ = Descriptor(master);
        sink_ = Descriptor(slave);
        ::fcntl(master, F_SETFD, FD_CLOEXEC);
        ::fcntl(slave, F_SETFD, FD_CLOEXEC);
        ::fcntl(master, F_SETFL, O_NONBLOCK);
        return;
      }
    }
    sink_ = memory_file();
  }

  int sink() const { return sink_.get(); }
  int terminal() const { return terminal_.get(); }

  void drain() {
    std::array<char, 4096> buffer;
    ssize_t count = 0;
    while (terminal_ && (count = ::read(terminal_.get(), buffer.data(), buffer.size())) > 0) {
      text_.append(buffer.data(), static_cast<std::size_t>(count));
    }
  }

  std::string finish() {
    drain();
    return terminal_ ? text_ : contents_of(sink_);
  }

 private:
  Descriptor terminal_;
  Descriptor sink_;
  std::string text_;
};

/// Waits for the child itself, never for the end of its output: a cache's server may inherit that and live on.
int supervise(pid_t child, const Descriptor& signals, Capture& err, Capture* out) {
  while (true) {
    std::array<pollfd, 3> waiting{
        {{signals.get(), POLLIN, 0}, {err.terminal(), POLLIN, 0}, {out != nullptr ? out->terminal() : -1, POLLIN, 0}}};
    ::poll(waiting.data(), waiting.size(), -1);
    err.drain();
    if (out != nullptr) out->drain();
    signalfd_siginfo received{};
    while (::read(signals.get(), &received, sizeof received) > 0) {
      // What the terminal sent has reached the whole process group already.
      if (received.ssi_signo != SIGCHLD && received.ssi_code != SI_KERNEL) {
        ::kill(child, static_cast<int>(received.ssi_signo));
      }
    }
    int status = 0;
    if (::waitpid(child, &status, WNOHANG) == child) return status;
  }
}

}  // namespace

Outcome run_in_foreground(const std::vector<std::string>& arguments, bool keep_output) {
  Capture err(STDERR_FILENO);
  std::optional<Capture> out;
  if (keep_output) out.emplace(STDOUT_FILENO);

  sigset_t handled;
  sigset_t original;
  sigemptyset(&handled);
  for (const int signal : {SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGQUIT}) sigaddset(&handled, signal);
  const Descriptor signals(::signalfd(-1, &handled, SFD_CLOEXEC | SFD_NONBLOCK));
  if (!signals) throw_errno("cannot watch for signals");
  ::sigprocmask(SIG_BLOCK, &handled, &original);

  const pid_t child = ::fork();
  if (child == 0) {
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    ::sigprocmask(SIG_SETMASK, &original, nullptr);
    ::dup2(err.sink(), STDERR_FILENO);
    if (out) ::dup2(out->sink(), STDOUT_FILENO);
    become(arguments);
  }
  const int status = child > 0 ? supervise(child, signals, err, out ? &*out : nullptr) : 0;
  ::sigprocmask(SIG_SETMASK, &original, nullptr);
  if (child < 0) throw_errno("cannot start " + arguments[0]);

  const int signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  return {signal != 0 ? 128 + signal : WEXITSTATUS(status), signal, out ? out->finish() : "", err.finish()};
}

void become(const std::vector<std::string>& arguments) {
  ::execvp(arguments.at(0).c_str(), c_strings(arguments).data());
  const int error = errno;
  write_all(STDERR_FILENO, "regblame: error: cannot run " + arguments[0] + ": " + std::strerror(error) + "\n");
  ::_exit(error == ENOENT ? 127 : 126);
}

void die_of(int signal) {
  const rlimit no_core{0, 0};  // the program's core file is the one that matters
  ::setrlimit(RLIMIT_CORE, &no_core);
  std::signal(signal, SIG_DFL);
  sigset_t none;
  sigemptyset(&none);
  std::raise(signal);
  ::pthread_sigmask(SIG_SETMASK, &none, nullptr);
  ::_exit(128 + signal);
}

}  // namespace regblame::system
