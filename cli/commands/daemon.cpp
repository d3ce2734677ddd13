#include <fmt/core.h>

#include "cli/commands/commands.hpp"
#include "output/format/json.hpp"
#include "output/format/terminal.hpp"

namespace regblame::cli {

Exit run_daemon(Session& session, const DaemonOptions& options) {
  const std::string& action = options.action;
  const fs::path& database = session.project().database;
  std::optional<int> process;
  std::string said = "regblamed is not running";
  if (action == "start") {
    process = protocol::start_daemon(database);
  } else if (action == "status") {
    process = protocol::daemon_process(database);
  } else if (action != "stop") {
    throw std::runtime_error(fmt::format("'{}' is not one of start, stop and status", action));
  } else if (protocol::stop_daemon(database)) {
    said = "regblamed has stopped";
  }
  if (options.format == Format::json) {
    print_json({{"running", process.has_value()},
                {"pid", process},
                {"database", database.string()},
                {"socket", protocol::endpoint_of(database).socket.string()}});
  } else {
    say(process ? fmt::format("regblamed is running as process {}, for {}", *process, database.string()) : said);
  }
  return fine;
}

}  // namespace regblame::cli
