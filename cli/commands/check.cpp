#include "cli/commands/commands.hpp"
#include "engines/gate/checker.hpp"
#include "output/commands/sarif.hpp"

namespace regblame::cli {

Exit run_check(Session& session, const CheckOptions& options) {
  const analysis::Budget& budget = session.budget();
  if (options.command.empty() && options.configure.empty()) session.require_source(session.commit(options.revision));
  const CheckResult result = check(session,
                                   {.verb = "check",
                                    .commit = session.commit(options.revision),
                                    .base = options.base,
                                    .command = options.command,
                                    .configure = options.configure,
                                    .jobs = static_cast<std::size_t>(options.jobs)},
                                   budget);
  if (options.format == Format::sarif) {
    print_sarif(result);
  } else {
    print_check(result, options.format, session.block_sizes(), session.whereabouts());
  }
  return result.status();
}

}  // namespace regblame::cli
