#include "system/foreground.hpp"

#include <fcntl.h>
#include <poll.h>
#include <pty.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstring>
#include <optional>

namespace regblame::system {
namespace {

/// Stands in for one of our output streams: a terminal where ours is one, else a pipe. Unlike a file, neither loses
/// what was written when a child opens /dev/stderr anew.
class Capture {
 public:
  explicit Capture(int stream) : stream_(stream) {
    std::array<int, 2> ends{};
    if (!open_terminal_like(stream, ends) && ::pipe(ends.data()) != 0) throw_errno("cannot make a pipe");
    source_ = Descriptor(ends[0]);
    sink_ = Descriptor(ends[1]);
    for (const int end : ends) ::fcntl(end, F_SETFD, FD_CLOEXEC);
    ::fcntl(source_.get(), F_SETFL, O_NONBLOCK);
  }

  int sink() const { return sink_.get(); }
  int source() const { return source_.get(); }

  /// Returns whether there was anything. A program that never stops writing must not keep us from its signals.
  bool drain(const OutputListener& listener) const {
    constexpr int most_reads = 80;
    std::array<char, 16384> buffer;
    int reads = 0;
    for (ssize_t count = 0; reads < most_reads && (count = ::read(source_.get(), buffer.data(), buffer.size())) > 0;
         ++reads) {
      listener.heard(stream_, {buffer.data(), static_cast<std::size_t>(count)});
    }
    return reads > 0;
  }

 private:
  static bool open_terminal_like(int stream, std::array<int, 2>& ends) {
    termios settings{};
    winsize size{};
    if (::tcgetattr(stream, &settings) != 0) return false;
    ::ioctl(stream, TIOCGWINSZ, &size);
    settings.c_oflag &= ~static_cast<tcflag_t>(OPOST);  // the real terminal adds the carriage returns
    return ::openpty(&ends[0], &ends[1], nullptr, &settings, &size) == 0;
  }

  int stream_;
  Descriptor source_;
  Descriptor sink_;
};

/// Waits for the child itself, never for the end of its output: a cache's server may inherit that and live on.
int supervise(pid_t child, const Descriptor& signals, const Capture& out, const Capture& err,
              const OutputListener& listener) {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::milliseconds pause(100);
  std::optional<Clock::time_point> pause_at;
  while (true) {
    std::array<pollfd, 3> waiting{{{signals.get(), POLLIN, 0}, {out.source(), POLLIN, 0}, {err.source(), POLLIN, 0}}};
    ::poll(waiting.data(), waiting.size(), pause_at ? static_cast<int>(pause.count()) : -1);
    const bool has_output = out.drain(listener);
    if ((err.drain(listener) || has_output) && !pause_at) pause_at = Clock::now() + pause;

    signalfd_siginfo received{};
    while (::read(signals.get(), &received, sizeof received) > 0) {
      // What the terminal sent has reached the whole process group already.
      if (received.ssi_signo != SIGCHLD && received.ssi_code != SI_KERNEL) {
        ::kill(child, static_cast<int>(received.ssi_signo));
      }
    }
    int status = 0;
    if (::waitpid(child, &status, WNOHANG) == child) {
      out.drain(listener);
      err.drain(listener);
      return status;
    }
    if (pause_at && Clock::now() >= *pause_at) {
      pause_at.reset();
      listener.paused();
    }
  }
}

bool are_one_file(int one, int other) {
  struct stat first {};
  struct stat second {};
  return ::fstat(one, &first) == 0 && ::fstat(other, &second) == 0 && first.st_dev == second.st_dev &&
         first.st_ino == second.st_ino;
}

/// What SIGCHLD did when this process began. A program that we run in our place gets it back.
sighandler_t inherited_child_action = SIG_DFL;

}  // namespace

void prepare_to_supervise() {
  inherited_child_action = std::signal(SIGCHLD, SIG_DFL);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (::fcntl(stream, F_GETFD) < 0) ::open("/dev/null", O_RDONLY | O_CLOEXEC);  // takes the lowest free number
  }
}

Outcome run_attached(const std::vector<std::string>& arguments, const Environment& variables) {
  sigset_t handled;
  sigset_t original;
  sigemptyset(&handled);
  for (const int signal : {SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU})
    sigaddset(&handled, signal);
  ::sigprocmask(SIG_BLOCK, &handled, &original);
  const pid_t child = ::fork();
  if (child == 0) {
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    ::sigprocmask(SIG_SETMASK, &original, nullptr);
    for (const auto& [name, value] : variables) ::setenv(name.c_str(), value.c_str(), 1);
    become(arguments);
  }
  if (child < 0) throw_errno("cannot start " + arguments[0]);
  int status = 0;
  while (::waitpid(child, &status, WNOHANG) == 0) {
    siginfo_t sent{};
    // A terminal signals the whole job, so the program has had those.
    if (::sigwaitinfo(&handled, &sent) > 0 && sent.si_signo != SIGCHLD && sent.si_code != SI_KERNEL)
      ::kill(child, sent.si_signo);
  }
  // A signal that came for both of us must not cut short what is left to do.
  const timespec at_once{};
  while (::sigtimedwait(&handled, nullptr, &at_once) > 0) {
  }
  ::sigprocmask(SIG_SETMASK, &original, nullptr);
  const int signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  return {signal != 0 ? 128 + signal : WEXITSTATUS(status), signal, "", ""};
}

Outcome run_in_foreground(const std::vector<std::string>& arguments, const OutputListener& listener) {
  const Capture out(STDOUT_FILENO);
  const Capture err(STDERR_FILENO);
  const int out_sink = are_one_file(STDOUT_FILENO, STDERR_FILENO) ? err.sink() : out.sink();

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
    ::dup2(out_sink, STDOUT_FILENO);
    become(arguments);
  }
  const int status = child > 0 ? supervise(child, signals, out, err, listener) : 0;
  ::sigprocmask(SIG_SETMASK, &original, nullptr);
  if (child < 0) throw_errno("cannot start " + arguments[0]);

  const int signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  return {signal != 0 ? 128 + signal : WEXITSTATUS(status), signal, "", ""};
}

void become(const std::vector<std::string>& arguments) {
  std::signal(SIGCHLD, inherited_child_action);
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
