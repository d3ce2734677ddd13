#include "wrapper/sieve.hpp"

#include <algorithm>
#include <utility>

namespace regblame::wrapper {
namespace {

constexpr std::size_t most_doubtful_bytes = std::size_t{1} << 20;
constexpr std::size_t longest_line = std::size_t{16} << 20;

}  // namespace

void Sieve::take(std::string_view bytes) {
  const std::size_t last_break = bytes.rfind('\n');
  if (last_break == std::string_view::npos) {
    if (unfinished_.append(bytes).size() > longest_line) show(std::exchange(unfinished_, ""));
    return;
  }
  const std::string lines =
      std::exchange(unfinished_, bytes.substr(last_break + 1)).append(bytes.substr(0, last_break + 1));
  // All from the first doubtful line to the last goes to the daemon together.
  std::size_t begin = lines.size();
  std::size_t end = 0;
  for (const std::string& word : plan_.report_words) {
    const std::size_t first = lines.find(word);
    if (first == std::string::npos) continue;
    begin = std::min(begin, lines.rfind('\n', first) + 1);
    end = std::max(end, lines.find('\n', lines.rfind(word)) + 1);
  }
  show(std::string_view(lines).substr(0, begin));
  if (begin == lines.size()) return;
  doubtful_.append(lines, begin, end - begin);
  if (doubtful_.size() > most_doubtful_bytes) settle();
  show(std::string_view(lines).substr(end));
}

void Sieve::settle() {
  if (doubtful_.empty() || !has_daemon_) return;
  try {
    const auto sifted = std::get<protocol::Sifted>(client_.ask(protocol::Sift{plan_.job, doubtful_}));
    doubtful_.clear();
    report_ += sifted.report;
    system::write_all(stream_, sifted.shown);
  } catch (const std::exception&) {
    has_daemon_ = false;  // these lines wait for the end, where the failure is told
  }
}

void Sieve::show(std::string_view lines) {
  if (lines.empty()) return;
  settle();
  system::write_all(stream_, lines);
}

}  // namespace regblame::wrapper
