#include "toolchains/stopped.hpp"

#include <algorithm>
#include <array>

#include "toolchains/command.hpp"

namespace regblame::toolchains {
namespace {

struct Signal {
  int number = 0;
  const char* name = "";
};

constexpr std::array<Signal, 4> stopping{{{1, "Hangup"}, {2, "Interrupt"}, {9, "Killed"}, {15, "Terminated"}}};

/// How the compiler drivers say that they, or one of their stages, got that signal.
bool reports(const std::string& line, const Signal& signal) {
  return line == std::string("nvcc: ") + signal.name ||
         (line.starts_with("nvcc error") &&
          contains(line + " ", " died due to signal " + std::to_string(signal.number) + " ")) ||
         line.ends_with(std::string(": error: unable to execute command: ") + signal.name) ||
         contains(line, std::string(": fatal error: ") + signal.name + " signal terminated program ");
}

}  // namespace

bool was_stopped(int status, std::string_view output) {
  if (std::ranges::any_of(stopping, [&](const Signal& signal) { return status == 128 + signal.number; })) return true;
  bool has_error = false;
  while (!output.empty()) {
    const std::string line = plain_line(take_log_line(output));
    if (std::ranges::any_of(stopping, [&](const Signal& signal) { return reports(line, signal); })) return true;
    // cicc catches the signal, and ends with the words that otherwise follow a count of errors.
    if (line == "Compilation terminated." && !has_error) return true;
    has_error = has_error || contains(lowercase(line), "error");
  }
  return false;
}

bool lacked_space_or_memory(std::string_view output) {
  while (!output.empty()) {
    const std::string line = plain_line(take_log_line(output));
    const std::string_view bare = std::string_view(line).substr(0, line.find_last_not_of("'.)") + 1);
    for (const char* reason : {"No space left on device", "Disk quota exceeded", "Cannot allocate memory"}) {
      if (bare.ends_with(reason)) return true;
    }
    if (contains(line, ": out of memory allocating ")) return true;
  }
  return false;
}

}  // namespace regblame::toolchains
