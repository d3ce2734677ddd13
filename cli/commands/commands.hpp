#pragma once
// The commands. Each is in the file of its name, and throws on what it cannot do.

#include "cli/session.hpp"

namespace regblame::cli {

Exit run_backfill(Session& session);
Exit run_bisect(Session& session);

Exit run_blame(Session& session);
Exit run_check(Session& session);
Exit run_daemon(Session& session);
Exit run_diff(Session& session);
Exit run_doctor(Session& session);
Exit run_gate(Session& session);
Exit run_inspect(Session& session);
Exit run_log(Session& session);
Exit run_scan(Session& session);
Exit run_show(Session& session);

}  // namespace regblame::cli
