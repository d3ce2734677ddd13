#pragma once
// Every request that the daemon answers, whichever socket it came through. Safe for several threads.

#include "daemon/compile/recorder.hpp"
#include "daemon/query/history.hpp"

namespace regblame::daemon {

class Service {
 public:
  explicit Service(const fs::path& database) : recorder_(database), query_store_(database) {}

  /// A failure becomes a Refusal.
  protocol::Reply answer(const protocol::Request& request);

 private:
  protocol::Answer answer_query(const protocol::Query& query);

  Recorder recorder_;
  // Queries share nothing with compiles, so that no compile waits for one.
  std::mutex query_mutex_;
  QueryStore query_store_;
  Workspaces workspaces_;
  HistoryCache cache_;
};

}  // namespace regblame::daemon
