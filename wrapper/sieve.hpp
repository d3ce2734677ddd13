#pragma once
// Passes a compiler's output on as it is written, and keeps its report.

#include "protocol/client.hpp"

namespace regblame::wrapper {

/// For one stream. A line that cannot be the report's is shown at once. One that may be waits for the daemon's word,
/// which is asked for only when something must follow it or the compiler pauses: a cache hit never needs it.
class Sieve {
 public:
  Sieve(int stream, const protocol::Plan& plan, protocol::Client& client)
      : stream_(stream), plan_(plan), client_(client) {}

  void take(std::string_view bytes);
  void settle();

  /// What is neither shown nor sifted when the compiler has ended.
  std::string rest() const { return doubtful_ + unfinished_; }
  const std::string& report() const { return report_; }

 private:
  void show(std::string_view lines);

  int stream_;
  const protocol::Plan& plan_;
  protocol::Client& client_;
  std::string unfinished_;
  std::string doubtful_;
  std::string report_;
  bool has_daemon_ = true;
};

}  // namespace regblame::wrapper
