#include "cli/command_table.hpp"

#include "cli/commands/commands.hpp"

namespace regblame::cli {
namespace {

Parameter pattern_argument(bool required) {
  return {"PATTERN", &Options::first, "", "A part of a kernel's name, a glob, or a symbol", required};
}

std::vector<CommandSpec> make_command_table() {
  const core::Strings tables{"json", "csv", "markdown"};
  const Parameter kernel{"--kernel", &Options::kernel, "PATTERN", "Only the kernels that match"};
  const Parameter threads{
      "--threads", &Options::threads, "N", "The block size that occupancy is worked out for", false, 1, 1024};
  const Parameter metric{"--metric", &Options::metric, "M", "registers (the default), spills, stack or shared"};
  const Parameter jobs{"-j,--jobs", &Options::jobs, "N", "Compiles at once; by default, one for each core", false, 1,
                       1024};
  const Parameter every_instance{"--all", &Options::all, "", "List every instance of a template"};
  const Parameter range{"RANGE", &Options::second, "", "A..B, or a commit for all history up to it"};
  return {
      {"show",
       "Every kernel's figures",
       run_show,
       tables,
       {{"REV", &Options::first, "", "A commit; by default, the working tree"}, kernel, every_instance},
       {"show", "show v2.1 --kernel attention --arch sm_90"}},
      {"log",
       "The commits at which a kernel's figures changed",
       run_log,
       tables,
       {pattern_argument(true), range},
       {"log advect", "log 'gemm<half*' v2.0..HEAD"}},
      {"diff",
       "What changed between two states",
       run_diff,
       tables,
       {{"A", &Options::first, "", "A commit (HEAD by default), A..B, or A...B to start at the merge base"},
        {"B", &Options::second, "", "A commit; by default, the working tree"},
        kernel,
        threads,
        {"--all", &Options::all, "", "List unchanged kernels too, and every instance of a template"}},
       {"diff", "diff main...HEAD --format markdown"}},
      {"blame",
       "Each kernel's latest increase, and what caused it",
       run_blame,
       tables,
       {pattern_argument(false), range, metric, threads},
       {"blame", "blame advect --metric spills"}},
      {"bisect",
       "Recompile to find the commit behind an increase, then the lines",
       run_bisect,
       tables,
       {pattern_argument(true),
        range,
        metric,
        threads,
        {"--max-compiles", &Options::max_compiles, "N", "Give the best answer so far after so many (40)", false, 0}},
       {"bisect advect", "bisect attention v2.0..HEAD --metric spills"}},
      {"backfill",
       "Measure commits that nobody built",
       run_backfill,
       {"json"},
       {{"RANGE", &Options::first, "", range.help, true},
        jobs,
        {"--command", &Options::command, "CMD",
         "Run this build in each commit, instead of replaying today's compiles"}},
       {"backfill HEAD~200..", "backfill v1.0.. --command 'cmake -B build && cmake --build build'"}},
      {"check",
       "Do the budgets hold",
       run_check,
       tables,
       {{"REV", &Options::first, "", "A commit; by default, the working tree"}, threads},
       {"check"}},
      {"scan",
       "Measure a build tree that has no launcher",
       run_scan,
       tables,
       {{"BUILD_DIR", &Options::first, "", "A Ninja tree, or a folder with compile_commands.json", true},
        jobs,
        every_instance},
       {"scan build"}},
      {"inspect",
       "Figures from a build log, a cuobjdump dump or a binary",
       run_inspect,
       tables,
       {{"FILE", &Options::first, "", "The file; - is standard input", true},
        kernel,
        every_instance,
        {"--record", &Options::record, "REV", "Store the figures as those of this commit"},
        {"--source", &Options::source, "NAME", "With --record: the source that they are of"}},
       {"inspect build.log", "inspect libsolver.so --record v2.1"}},
      {"doctor",
       "Find what keeps compiles from being measured, and say how to mend it",
       run_doctor,
       {"json"},
       {{"BUILD_DIR", &Options::first, "", "By default, every build tree that is known or at the root"}},
       {"doctor"}},
      {"gate",
       "",
       run_gate,
       {},
       {{"OBJECTS", &Options::first, "", "The list that the CMake module wrote", true}},
       {"gate build/CMakeFiles/regblame-objects-.txt"}},
      {"daemon",
       "Start or stop the background daemon, or ask if it runs",
       run_daemon,
       {"json"},
       {{"ACTION", &Options::first, "", "start, stop or status", true}},
       {"daemon status"}},
  };
}

}  // namespace

const std::vector<CommandSpec>& command_table() {
  static const std::vector<CommandSpec> table = make_command_table();
  return table;
}

const std::vector<Parameter>& common_parameters() {
  static const std::vector<Parameter> parameters{
      {"-C", &Options::folder, "DIR", "Run as if started in DIR"},
      {"--build", &Options::build, "NAME", "Which build to look at; by default, the latest"},
      {"--arch", &Options::arch, "ARCH", "Only this architecture, such as sm_90 or 'sm_8*'"},
  };
  return parameters;
}

}  // namespace regblame::cli
