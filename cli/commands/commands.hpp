#pragma once
// The commands. Each throws on what it cannot do.

#include "replay/session.hpp"

namespace regblame::cli {

Exit run_accept(Session& session);
Exit run_backfill(Session& session);
Exit run_bisect(Session& session);
Exit run_blame(Session& session);
Exit run_check(Session& session);
Exit run_daemon(Session& session);
Exit run_diff(Session& session);
Exit run_doctor(Session& session);
Exit run_explain(Session& session);
Exit run_export(Session& session);
Exit run_gate(Session& session);
Exit run_gc(Session& session);
Exit run_import(Session& session);
Exit run_init(Session& session);
Exit run_inspect(Session& session);
Exit run_log(Session& session);
Exit run_manual(Session& session);
Exit run_occupancy(Session& session);
Exit run_pull(Session& session);
Exit run_push(Session& session);
Exit run_report(Session& session);
Exit run_scan(Session& session);
Exit run_show(Session& session);
Exit run_try(Session& session);

}  // namespace regblame::cli
