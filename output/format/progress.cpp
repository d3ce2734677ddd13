#include "output/format/progress.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include "output/format/terminal.hpp"
#include "system/descriptor.hpp"

namespace regblame::output {

void Progress::show(std::size_t done, std::size_t total, const std::string& what) {
  constexpr std::size_t bar = 20;
  const auto spent = static_cast<std::size_t>(
      std::chrono::duration_cast<std::chrono::milliseconds>(std::chrono::steady_clock::now() - start_).count());
  const std::size_t seconds = done == 0 ? 0 : spent * (total - done) / done / 1000;
  const std::string left = done == 0 || done == total
                               ? ""
                               : (seconds < 120 ? fmt::format(", about {} s left", seconds + 1)
                                                : fmt::format(", about {} min left", seconds / 60));
  const std::string line = fmt::format("[{:{}}] {}/{}{}  {}", std::string(total == 0 ? bar : done * bar / total, '#'),
                                       bar, done, total, left, what);
  if (::isatty(STDERR_FILENO) == 0 && done > 0) system::write_all(STDERR_FILENO, printable(line) + "\n");
  show(line);
}

void Progress::show(const std::string& what) {
  if (::isatty(STDERR_FILENO) == 0) return;
  system::write_all(STDERR_FILENO,
                    "\r" + printable(what).substr(0, std::min<std::size_t>(screen_width(), 100) - 1) + "\x1b[K");
  drawn_ = true;
}

void Progress::clear() {
  if (std::exchange(drawn_, false)) system::write_all(STDERR_FILENO, "\r\x1b[K");
}

}  // namespace regblame::output
