#include <fmt/core.h>

#include <algorithm>

#include "cli/commands/commands.hpp"
#include "output/commands/log.hpp"
#include "output/text/records.hpp"
#include "output/text/wording.hpp"

namespace regblame::cli {
Exit run_log(Session& session, const LogOptions& options) {
  Range range = session.range(options.range);
  if (range.to.empty()) range.to = session.git().find_commit("HEAD").value_or("");
  if (range.to.empty()) throw std::runtime_error("there is no commit yet; 'regblame show' shows the working tree");
  session.budget();
  auto log = session.ask(protocol::Log{session.scope(options.pattern), range});
  if (log.series.empty()) {
    if (session.ask(protocol::Show{session.scope(options.pattern)}).kernels.empty())
      session.fail_unmatched(options.pattern);
    note(fmt::format("'{}' is measured only in the working tree, at no commit here", options.pattern));
  }
  std::ranges::stable_sort(log.series, std::greater(), [](const analysis::Series& series) {
    return std::pair(!series.removed, series.latest[metric::registers]);
  });
  print_log(log, options.format);
  return fine;
}

}  // namespace regblame::cli
