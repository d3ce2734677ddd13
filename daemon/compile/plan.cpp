#include "daemon/compile/plan.hpp"

#include "protocol/record_fields.hpp"

namespace regblame::protocol {

REGBLAME_FIELDS(toolchains, CompileCommand, product, sources, objects, libraries, library_directories,
                include_directories, output, output_directory, output_suffix, depfile, depfile_is_partial, host_sources,
                flags, architectures, relocatable, link_time_optimised, debug, makes_only_ptx, reports_in_order,
                runs_program, shown, budget_note);
REGBLAME_FIELDS(daemon, PlannedOutput, path, changed_at);
REGBLAME_FIELDS(daemon, CompilePlan, family, compiler, version, command, report_flags, directories, build, skip_reason,
                scan_outputs, outputs);

REGBLAME_CODEC(daemon::CompilePlan);

}  // namespace regblame::protocol
