#include <fmt/core.h>
#include <unistd.h>

#include "analysis/exchange/annotations.hpp"
#include "analysis/exchange/exchange.hpp"
#include "cli/commands/commands.hpp"
#include "engines/run/tracing.hpp"
#include "output/commands/run_table.hpp"
#include "output/format/terminal.hpp"
#include "system/foreground.hpp"

namespace regblame::cli {
namespace {

void keep(Session& session, const RunOptions& options, const analysis::Trace& trace) {
  Strings annotations;
  for (const analysis::Run& run : trace.runs) annotations.push_back(analysis::annotation_of(run));
  if (!options.output.empty()) {
    system::replace_file(options.output, analysis::ExportWriter(annotations).finish());
    note(fmt::format("{} written; load it with 'regblame import'", options.output));
  } else if (system::is_present(session.project().database)) {
    session.ask(protocol::Annotate{session.scope(), annotations});
  } else {
    note("this run is not kept: no build was recorded in this directory's project. Run it there, or give -o FILE");
  }
}

void report(Session& session, const RunOptions& options, const analysis::Trace& trace) {
  for (const std::string& problem : trace.problems)
    note((trace.runs.empty() ? "no launch is recorded: " : "") + problem);
  if (trace.runs.empty()) return;
  Kernels recorded;
  try {
    keep(session, options, trace);
    if (system::is_present(session.project().database)) recorded = session.ask(protocol::Show{session.scope()}).kernels;
  } catch (const std::exception& error) {
    note(fmt::format("this run may not have been kept: {}", error.what()));
  }
  for (const analysis::Run& run : trace.runs) print_run(run, recorded, options.all);
}

}  // namespace

Exit run_program(Session& session, const RunOptions& options) {
  // The other nodes of a job can more likely write beside the output than to this one's temporary directory.
  const fs::path parent =
      options.output.empty() ? fs::temp_directory_path() : fs::absolute(options.output).parent_path();
  const TracedRun traced = run_traced(options.command, parent);
  ::dup2(STDERR_FILENO, STDOUT_FILENO);  // standard output is the program's
  report(session, options, traced.trace);
  std::fflush(stdout);
  if (traced.outcome.signal != 0) system::die_of(traced.outcome.signal);
  std::_Exit(traced.outcome.status);
}

}  // namespace regblame::cli
