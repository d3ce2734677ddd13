#include "cli/commands/commands.hpp"
#include "output/sarif.hpp"
#include "replay/checker.hpp"

namespace regblame::cli {

Exit run_check(Session& session) {
  const Options& options = session.options();
  const core::Budget& budget = session.budget();
  const CheckResult result = check(session, session.commit(options.first), budget);
  if (options.format == Format::sarif) {
    print_sarif(result, session.project().root);
  } else {
    print_check(result, options.format, [&](const core::Kernel& kernel) { return session.block_size(kernel); });
  }
  return result.status();
}

}  // namespace regblame::cli
