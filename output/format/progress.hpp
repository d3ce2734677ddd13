#pragma once
// Progress on standard error: one line that is redrawn on a terminal, and a line for each step in a log.

#include <chrono>
#include <string>

namespace regblame::output {

class Progress {
 public:
  Progress() = default;
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { clear(); }

  /// With a bar and the time that is left.
  void show(std::size_t done, std::size_t total, const std::string& what);
  /// For work of unknown length; on a terminal only.
  void show(const std::string& what);
  void clear();

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  bool drawn_ = false;
};

}  // namespace regblame::output
