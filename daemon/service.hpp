#pragma once
// Every request that the daemon answers, whichever socket it came through. Safe for several threads.

#include "daemon/compile/recorder.hpp"
#include "daemon/query/history.hpp"

namespace regblame::daemon {

class Service {
 public:
  explicit Service(const fs::path& database) : archive_(database), recorder_(archive_, workspaces_) {}

  /// A failure becomes a Refusal.
  protocol::Reply answer(const protocol::Request& request);

 private:
  std::string answer_query(const protocol::Query& query);

  Archive archive_;
  Workspaces workspaces_;
  Recorder recorder_;
  std::mutex query_mutex_;
  HistoryCache cache_;
};

}  // namespace regblame::daemon
