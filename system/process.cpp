#include "system/process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstring>
#include <thread>

#include "system/interrupt.hpp"

namespace regblame::system {
namespace {

/// posix_spawn's two argument objects.
struct Spawn {
  posix_spawn_file_actions_t actions{};
  posix_spawnattr_t attributes{};

  explicit Spawn(int flags) {
    ::posix_spawn_file_actions_init(&actions);
    ::posix_spawnattr_init(&attributes);
    sigset_t signals;
    sigemptyset(&signals);
    ::posix_spawnattr_setsigmask(&attributes, &signals);
    sigaddset(&signals, SIGPIPE);
    ::posix_spawnattr_setsigdefault(&attributes, &signals);
    ::posix_spawnattr_setflags(&attributes, static_cast<short>(flags | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF));
  }
  Spawn(const Spawn&) = delete;
  Spawn& operator=(const Spawn&) = delete;
  ~Spawn() {
    ::posix_spawn_file_actions_destroy(&actions);
    ::posix_spawnattr_destroy(&attributes);
  }

  /// The child's id, or -1 with errno set.
  pid_t start(const std::vector<std::string>& arguments, const Environment& environment) const {
    std::vector<std::string> entries;
    for (const auto& [name, value] : environment) entries.emplace_back(name).append("=").append(value);
    pid_t child = -1;
    errno = ::posix_spawnp(&child, arguments.at(0).c_str(), &actions, &attributes, c_strings(arguments).data(),
                           c_strings(entries).data());
    return errno == 0 ? child : -1;
  }
};

/// Then kills what is left of its process group, which no Ctrl-C reaches by itself. The child is not reaped.
bool ends_in_time(pid_t child, double seconds) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::duration<double>(seconds);
  siginfo_t ended{};
  while (::waitid(P_PID, static_cast<id_t>(child), &ended, WEXITED | WNOHANG | WNOWAIT) == 0 && ended.si_pid == 0 &&
         std::chrono::steady_clock::now() < deadline && !is_interrupted())
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  ::kill(-child, SIGKILL);
  return ended.si_pid != 0;
}

}  // namespace

Environment current_environment() {
  Environment environment;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (const char* equals = std::strchr(*entry, '=')) {
      environment.emplace(std::string(*entry, static_cast<std::size_t>(equals - *entry)), equals + 1);
    }
  }
  return environment;
}

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::string variable(const Environment& environment, const std::string& name) {
  const auto found = environment.find(name);
  return found != environment.end() ? found->second : "";
}

bool is_on(const std::string& value) {
  for (const char* off : {"", "0", "no", "off", "false"}) {
    if (::strcasecmp(value.c_str(), off) == 0) return false;
  }
  return true;
}

std::vector<char*> c_strings(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& text : strings) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

Outcome run(const Command& command) {
  throw_if_interrupted();
  const Descriptor in = memory_file();
  const Descriptor out = memory_file();
  const Descriptor err = memory_file();
  write_all(in.get(), command.input);
  ::lseek(in.get(), 0, SEEK_SET);

  Spawn spawn(command.most_seconds > 0 ? POSIX_SPAWN_SETPGROUP : 0);
  ::posix_spawn_file_actions_adddup2(&spawn.actions, in.get(), STDIN_FILENO);
  ::posix_spawn_file_actions_adddup2(&spawn.actions, out.get(), STDOUT_FILENO);
  ::posix_spawn_file_actions_adddup2(&spawn.actions, err.get(), STDERR_FILENO);
  if (!command.directory.empty()) ::posix_spawn_file_actions_addchdir_np(&spawn.actions, command.directory.c_str());
  const pid_t child =
      spawn.start(command.arguments, command.environment ? *command.environment : current_environment());
  if (child < 0) return {127, 0, "", "cannot run " + command.arguments[0] + ": " + std::strerror(errno) + "\n"};

  const bool timed_out = command.most_seconds > 0 && !ends_in_time(child, command.most_seconds);
  int status = 0;
  while (::waitpid(child, &status, 0) < 0) {
    if (errno != EINTR) throw_errno("cannot wait for " + command.arguments[0]);
  }
  throw_if_interrupted();
  const int signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  return {signal != 0 ? 128 + signal : WEXITSTATUS(status), signal, contents_of(out), contents_of(err), timed_out};
}

int start_detached(const std::vector<std::string>& arguments, int input) {
  Spawn spawn(POSIX_SPAWN_SETSID);
  ::posix_spawn_file_actions_adddup2(&spawn.actions, input, STDIN_FILENO);
  ::posix_spawn_file_actions_addopen(&spawn.actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  ::posix_spawn_file_actions_addopen(&spawn.actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  // A build ends when its pipes close, so the daemon may hold none of them.
  ::posix_spawn_file_actions_addclosefrom_np(&spawn.actions, STDERR_FILENO + 1);
  ::posix_spawn_file_actions_addchdir_np(&spawn.actions, "/");
  Environment environment = current_environment();
  environment.erase("LD_PRELOAD");
  std::erase_if(environment, [](const auto& entry) {
    return entry.first.starts_with("GIT_") &&
           (!entry.first.starts_with("GIT_CONFIG_") || entry.first == "GIT_CONFIG_PARAMETERS");
  });
  const pid_t child = spawn.start(arguments, environment);
  if (child < 0) throw_errno("cannot start " + arguments[0]);
  return child;
}

std::vector<fs::path> find_programs(const std::string& name, const std::string& search_path,
                                    const fs::path& directory) {
  std::vector<fs::path> programs;
  const auto consider = [&](const fs::path& path) {
    const auto stamp = stamp_of(path);
    if (stamp && stamp->regular && ::access(path.c_str(), X_OK) == 0) programs.push_back(path);
  };
  if (name.find('/') != std::string::npos) {
    consider(directory / name);
    return programs;
  }
  for (std::size_t start = 0; start <= search_path.size();) {
    const std::size_t end = std::min(search_path.find(':', start), search_path.size());
    consider(directory / search_path.substr(start, end - start) / name);
    start = end + 1;
  }
  return programs;
}

std::optional<fs::path> find_program(const std::string& name) {
  const auto programs = find_programs(name, variable("PATH"), fs::current_path());
  return programs.empty() ? std::nullopt : std::optional(programs.front());
}

std::string machine_name() {
  utsname names{};
  ::uname(&names);
  return names.nodename;
}

fs::path own_executable() {
  return fs::read_symlink("/proc/self/exe");
}

}  // namespace regblame::system
