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
  const Parameter remote{"REMOTE", &Options::first, "", "A remote or a URL; by default, origin"};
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
      {"explain",
       "What a kernel's figures mean, and which lines hold its registers and spills",
       run_explain,
       {"json"},
       {pattern_argument(true),
        threads,
        {"--diff", &Options::base, "REV", "Show where the pressure rose since this commit"},
        {"--with", &Options::with, "FLAGS", "Compile with these flags too"}},
       {"explain advect", "explain advect --with -G --threads 1024"}},
      {"try",
       "The same kernel under other flags, side by side",
       run_try,
       tables,
       {pattern_argument(true),
        {"--with", &Options::with, "FLAGS", "One variant's flags; give it once for each"},
        {"--sweep", &Options::sweep, "", "Try a register cap at each occupancy step"},
        threads},
       {"try advect --with -DLIMITER --with '-DLIMITER -use_fast_math'", "try advect --sweep --threads 256"}},
      {"check",
       "Do the budgets hold; with a base, did anything get worse",
       run_check,
       {"json", "csv", "markdown", "sarif"},
       {{"REV", &Options::first, "", "A commit; by default, the working tree"},
        {"--base", &Options::base, "REV", "Also compare with the merge base of this commit"},
        threads},
       {"check", "check --base origin/main --format markdown"}},
      {"init",
       "Write a regblame.toml that today's build passes",
       run_init,
       {"json"},
       {{"--force", &Options::force, "", "Replace the one that is there"}},
       {"init"}},
      {"accept", "Write today's exceptions to regblame.lock", run_accept, {"json"}, {}, {"accept"}},
      {"occupancy",
       "Blocks per SM, the limiter, and the steps",
       run_occupancy,
       {"json"},
       {{"--registers", &Options::registers, "N", "Per thread", true, 1, 255},
        {"--threads", &Options::threads, "N", "Per block", true},
        {"--shared", &Options::shared, "BYTES", "Static and dynamic shared memory per block", false, 0, 1 << 30}},
       {"occupancy --arch sm_90 --registers 72 --threads 256"}},
      {"report",
       "History as one page",
       run_report,
       {},
       {range, {"-o,--output", &Options::output, "FILE", "The HTML file to write", true}, kernel, threads},
       {"report -o history.html"}},
      {"push", "Add this history to a git remote's", run_push, {"json"}, {remote}, {"push"}},
      {"pull", "Take in a git remote's history", run_pull, {"json"}, {remote}, {"pull upstream"}},
      {"export",
       "Write history to a file",
       run_export,
       {"json"},
       {{"FILE", &Options::first, "", "The file; - is standard output", true}},
       {"export shard-3.jsonl"}},
      {"import",
       "Take in an export",
       run_import,
       {"json"},
       {{"FILE", &Options::first, "", "The file; - is standard input", true}},
       {"import shard-3.jsonl"}},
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
        threads,
        {"--explain", &Options::explain, "", "Say what the figures mean"},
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
      {"gc",
       "Drop measurements that no ref or recent work can reach",
       run_gc,
       {"json"},
       {{"--dry-run", &Options::dry_run, "", "Only count them"},
        {"--keep-days", &Options::keep_days, "N", "Keep all that is newer than this (30)", false, 0, 36500}},
       {"gc --dry-run"}},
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
