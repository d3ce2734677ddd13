#include "cli/command_table.hpp"

#include "cli/commands/commands.hpp"

namespace regblame::cli {
namespace {

constexpr const char* range_help = "A..B, or a commit for all history up to it";

Parameter pattern_parameter(std::string& field, bool required) {
  return {.name = "PATTERN",
          .field = &field,
          .value_name = "",
          .help = "A part of a kernel's name, a glob, or a symbol",
          .required = required};
}

Parameter kernel_parameter(std::string& field) {
  return {.name = "--kernel", .field = &field, .value_name = "PATTERN", .help = "Only the kernels that match"};
}

Parameter source_parameter(Options& options) {
  return {.name = "--source",
          .field = &options.source_glob,
          .value_name = "GLOB",
          .help = "Only the sources that match, or lie in this directory"};
}

Parameter exit_code_parameter(bool& field) {
  return {.name = "--exit-code",
          .field = &field,
          .value_name = "",
          .help = "Exit 1 if anything got worse; otherwise 2 if anything is not measured"};
}

Parameter threads_parameter(std::int64_t& field) {
  return {.name = "--threads",
          .field = &field,
          .value_name = "N",
          .help = "The block size to calculate occupancy for",
          .most = largest_block};
}

Parameter shared_parameter(std::int64_t& field) {
  return {.name = "--shared",
          .field = &field,
          .value_name = "BYTES",
          .help = "The dynamic shared memory that it is launched with",
          .least = 0,
          .most = 1 << 30};
}

Parameter metric_parameter(std::string& field) {
  return {.name = "--metric",
          .field = &field,
          .value_name = "M",
          .help = "Only this metric: registers, spills, stack, shared, sgprs or agprs"};
}

Parameter jobs_parameter(std::int64_t& field) {
  return {.name = "-j,--jobs",
          .field = &field,
          .value_name = "N",
          .help = "Compiles at once; by default, one for each core",
          .most = 1024};
}

Parameter every_instance_parameter(bool& field) {
  return {.name = "--all", .field = &field, .value_name = "", .help = "List every instance of a template"};
}

Parameter build_command_parameter(std::string& field) {
  return {.name = "--command",
          .field = &field,
          .value_name = "BUILD",
          .help = "Your build command. It is run from clean, in a scratch checkout of each side"};
}

Parameter configure_parameter(std::string& field) {
  return {.name = "--configure",
          .field = &field,
          .value_name = "CMD",
          .help = "Your CMake or Meson configure command; only the units that differ are then compiled"};
}

Parameter remote_parameter(std::string& field) {
  return {.name = "REMOTE", .field = &field, .value_name = "", .help = "A remote or a URL; by default, origin"};
}

Parameter range_parameter(std::string& field) {
  return {.name = "RANGE", .field = &field, .value_name = "", .help = range_help};
}

}  // namespace

std::vector<CommandSpec> command_table() {
  std::vector<CommandSpec> table;
  const auto add = [&]<class Own>(Exit (*run)(Session&, const Own&), const auto& describe) {
    const auto own = std::make_shared<Own>();
    CommandSpec& command = table.emplace_back(describe(*own));
    command.options = own;
    command.run = [run, own](Session& session) { return run(session, *own); };
  };
  const Strings tables{"json", "csv", "markdown"};
  add(run_show, [&](ShowOptions& own) {
    return CommandSpec{
        "show",
        "List each kernel's registers, spills and stack",
        tables,
        {{"REV", &own.revision, "", "A commit; by default, the working tree"},
         kernel_parameter(own.kernel),
         source_parameter(own),
         every_instance_parameter(own.all),
         {"--sort", &own.sort, "M", "Sort by registers, spills, stack, shared, occupancy or time"},
         {"--top", &own.top, "N", "Only the first N kernels"},
         {"--spilling", &own.spilling, "", "Only the kernels that spill"},
         {"--unmeasured", &own.unmeasured, "", "List the units that are not measured"},
         threads_parameter(own.threads)},
        {"show --spilling", "show --sort occupancy --top 10", "show v2.1 --kernel attention --arch sm_90"}};
  });
  add(run_log, [&](LogOptions& own) {
    return CommandSpec{"log",
                       "List the commits that changed a kernel",
                       tables,
                       {pattern_parameter(own.pattern, true), range_parameter(own.range)},
                       {"log advect", "log 'gemm<half*' v2.0..HEAD"}};
  });
  add(run_diff, [&](DiffOptions& own) {
    return CommandSpec{
        "diff",
        "Show what your edit or a commit changed",
        tables,
        {{"A", &own.from, "", "A commit (HEAD by default), A..B, or A...B to start at the merge base"},
         {"B", &own.to, "", "A commit; by default, the working tree"},
         kernel_parameter(own.kernel),
         threads_parameter(own.threads),
         source_parameter(own),
         {"--all", &own.all, "", "List unchanged kernels too, and every instance of a template"},
         {"--previous", &own.previous, "", "Each file's last compile against the one before it"},
         {"--trials", &own.trials, "", "Each different compile since the last commit, against HEAD or A"},
         exit_code_parameter(own.exit_code)},
        {"diff", "diff --trials", "diff main...HEAD --format markdown"}};
  });
  add(run_compare, [&](CompareOptions& own) {
    return CommandSpec{"compare",
                       "Compare two builds or two architectures",
                       tables,
                       {{"A", &own.before, "", "BUILD, ARCH or BUILD@ARCH", true},
                        {"B", &own.after, "", "The same", true},
                        {"REV", &own.revision, "", "A commit; by default, the working tree"},
                        kernel_parameter(own.kernel),
                        source_parameter(own),
                        threads_parameter(own.threads),
                        {"--all", &own.all, "", "List unchanged kernels too, and every instance of a template"},
                        exit_code_parameter(own.exit_code)},
                       {"compare sm_80 sm_90", "compare build-12.4 build-13.0 v2.1"}};
  });
  add(run_blame, [&](BlameOptions& own) {
    return CommandSpec{"blame",
                       "Name the commit behind each increase",
                       tables,
                       {pattern_parameter(own.pattern, false), range_parameter(own.range), source_parameter(own),
                        metric_parameter(own.metric), threads_parameter(own.threads)},
                       {"blame", "blame advect --metric spills"}};
  });
  add(run_bisect, [&](BisectOptions& own) {
    return CommandSpec{"bisect",
                       "Find the line behind an increase, and why",
                       tables,
                       {pattern_parameter(own.pattern, true),
                        range_parameter(own.range),
                        metric_parameter(own.metric),
                        threads_parameter(own.threads),
                        {"--max-compiles", &own.max_compiles, "N",
                         "Stop after N compiles, with the best answer so far; 40 by default", false, 0}},
                       {"bisect advect", "bisect attention v2.0..HEAD --metric spills"}};
  });
  add(run_backfill, [&](BackfillOptions& own) {
    return CommandSpec{"backfill",
                       "Measure commits that nobody built",
                       {"json"},
                       {{"RANGE", &own.range, "", range_help, true},
                        kernel_parameter(own.kernel),
                        source_parameter(own),
                        {"--dry-run", &own.dry_run, "", "Only count the compiles, and estimate their time"},
                        {"--shard", &own.shard, "I/N", "Do one of N parts of the work, from 1/N to N/N"},
                        jobs_parameter(own.jobs),
                        configure_parameter(own.configure),
                        {"--command", &own.command, "CMD",
                         "Run this build from clean in each commit, instead of replaying today's compiles"}},
                       {"backfill HEAD~50..", "backfill HEAD~200.. --dry-run", "backfill HEAD~200.. --kernel attention",
                        "backfill v1.0.. --configure 'cmake -B build'"}};
  });
  add(run_explain, [&](ExplainOptions& own) {
    return CommandSpec{"explain",
                       "Show which lines hold registers or spill",
                       {"json"},
                       {pattern_parameter(own.pattern, true),
                        threads_parameter(own.threads),
                        shared_parameter(own.dynamic_shared),
                        {"--diff", &own.base, "REV", "Show the lines that hold more registers than at this commit"},
                        {"--with", &own.with, "FLAGS", "Compile with these flags too"}},
                       {"explain advect", "explain advect --with -G --threads 1024"}};
  });
  add(run_tune, [&](TuneOptions& own) {
    return CommandSpec{
        "tune",
        "Find an edit that wins the registers back",
        {"json"},
        {pattern_parameter(own.pattern, false),
         {"--patch", &own.patch, "FILE", "Write the edits as 'git apply' takes them"},
         {"--command", &own.build_command, "BUILD", "Build a copy with this, and time the PROGRAM in it"},
         {"--max-compiles", &own.max_compiles, "N", "Without --command, stop after N compiles; 20 by default"},
         source_parameter(own),
         jobs_parameter(own.jobs),
         threads_parameter(own.threads),
         shared_parameter(own.dynamic_shared),
         {.name = "PROGRAM",
          .field = &own.program,
          .value_name = "",
          .help = "After --, the program and its arguments",
          .follows_dashes = true}},
        {"tune advect", "tune advect --patch cure.diff",
         "tune --command 'cmake -B build && cmake --build build' -- build/solver --steps 10"}};
  });
  add(run_try, [&](TryOptions& own) {
    return CommandSpec{
        "try",
        "Compile a kernel with other flags",
        tables,
        {pattern_parameter(own.pattern, false),
         {"--compiler", &own.compiler, "PATH", "Use this compiler instead; with no PATTERN, for the whole project"},
         source_parameter(own),
         jobs_parameter(own.jobs),
         every_instance_parameter(own.all),
         {"--with", &own.with, "FLAGS", "Flags to try. Repeat the option to compare several sets"},
         {"--sweep", &own.sweep, "", "Try a register cap at each occupancy threshold"},
         threads_parameter(own.threads),
         shared_parameter(own.dynamic_shared)},
        {"try advect --with -DLIMITER", "try advect --with -DLIMITER --with '-DLIMITER -use_fast_math'",
         "try advect --sweep --threads 256", "try --compiler /opt/cuda-13.2/bin/nvcc"}};
  });
  add(run_program, [&](RunOptions& own) {
    return CommandSpec{
        "run",
        "Record block sizes and times on a GPU",
        {},
        {{"-o,--output", &own.output, "FILE", "Write what 'regblame import' takes, instead of recording it"},
         every_instance_parameter(own.all),
         {"COMMAND", &own.command, "", "After --, the program and its arguments", true}},
        {"run -- build/solver", "run -o launches.jsonl -- python train.py"}};
  });
  add(run_check, [&](CheckOptions& own) {
    return CommandSpec{"check",
                       "Check the budgets, or a pull request",
                       {"json", "csv", "markdown", "sarif"},
                       {{"REV", &own.revision, "", "A commit; by default, the working tree"},
                        {"--base", &own.base, "REV", "Also compare with the merge base of this commit"},
                        source_parameter(own),
                        configure_parameter(own.configure),
                        build_command_parameter(own.command),
                        jobs_parameter(own.jobs),
                        threads_parameter(own.threads)},
                       {"check --base origin/main", "check", "check --base origin/main --configure 'cmake -B build'",
                        "check --base origin/main --command make"}};
  });
  add(run_clean_build, [&](CleanBuildOptions& own) {
    return CommandSpec{"clean-build",
                       "Build in CI so that check can reuse it",
                       {},
                       {{"BUILD", &own.command, "", "The same command that check gets as --command", true}},
                       {"clean-build 'make -j8'"}};
  });
  add(run_init, [&](InitOptions& own) {
    return CommandSpec{"init",
                       "Write a budget that today's build passes",
                       {"json"},
                       {{"--force", &own.force, "", "Replace an existing regblame.toml"}},
                       {"init"}};
  });
  add(run_accept, [&](AcceptOptions& own) {
    return CommandSpec{"accept",
                       "Accept what is over budget today",
                       {"json"},
                       {{"--base", &own.base, "REV", "Also accept what got worse since the merge base of this commit"},
                        configure_parameter(own.configure),
                        build_command_parameter(own.command),
                        jobs_parameter(own.jobs),
                        threads_parameter(own.threads)},
                       {"accept", "accept --base origin/main"}};
  });
  add(run_occupancy, [&](OccupancyOptions& own) {
    return CommandSpec{
        "occupancy",
        "Calculate occupancy and its thresholds",
        {"json"},
        {{"--registers", &own.registers, "N", "Per thread", true, 1, 512},
         {"--threads", &own.threads, "N", "Per block", true},
         {"--shared", &own.shared, "BYTES", "Static and dynamic shared memory per block", false, 0, 1 << 30}},
        {"occupancy --arch sm_90 --registers 72 --threads 256"}};
  });
  add(run_report, [&](ReportOptions& own) {
    return CommandSpec{"report",
                       "Write the history as a web page",
                       {},
                       {range_parameter(own.range),
                        {"-o,--output", &own.output, "FILE", "The HTML file to write", true},
                        source_parameter(own),
                        kernel_parameter(own.kernel),
                        threads_parameter(own.threads)},
                       {"report -o history.html"}};
  });
  add(run_push, [&](PushOptions& own) {
    return CommandSpec{"push", "Send measurements to a git remote", {"json"}, {remote_parameter(own.remote)}, {"push"}};
  });
  add(run_pull, [&](PullOptions& own) {
    return CommandSpec{
        "pull", "Fetch measurements from a git remote", {"json"}, {remote_parameter(own.remote)}, {"pull upstream"}};
  });
  add(run_export, [&](ExportOptions& own) {
    return CommandSpec{"export",
                       "Write measurements to a file",
                       {"json"},
                       {{"FILE", &own.file, "", "The file; - is standard output", true}},
                       {"export shard-3.jsonl"}};
  });
  add(run_import, [&](ImportOptions& own) {
    return CommandSpec{"import",
                       "Read measurements from a file",
                       {"json"},
                       {{"FILE", &own.file, "", "The file; - is standard input", true}},
                       {"import shard-3.jsonl"}};
  });
  add(run_scan, [&](ScanOptions& own) {
    return CommandSpec{"scan",
                       "Measure a build without changing it",
                       tables,
                       {{"BUILD_DIR", &own.tree, "", "A Ninja tree, or a directory with compile_commands.json", true},
                        jobs_parameter(own.jobs),
                        every_instance_parameter(own.all)},
                       {"scan build"}};
  });
  add(run_inspect, [&](InspectOptions& own) {
    return CommandSpec{"inspect",
                       "Read a build log, a dump or a binary",
                       tables,
                       {{"FILE", &own.file, "", "The file; - is standard input", true},
                        kernel_parameter(own.kernel),
                        every_instance_parameter(own.all),
                        threads_parameter(own.threads),
                        {"--explain", &own.explain, "", "Say what each number means"},
                        {"--record", &own.record, "REV", "Store the resource usage as this commit's"},
                        {"--source", &own.source, "NAME", "With --record, the source file that the log is of"}},
                       {"inspect build.log", "inspect libsolver.so --record v2.1"}};
  });
  add(run_doctor, [&](DoctorOptions& own) {
    return CommandSpec{"doctor",
                       "Find out why compiles are not measured",
                       {"json"},
                       {{"BUILD_DIR", &own.tree, "", "By default, every build tree that is known or at the root"},
                        {"--compiler", &own.compiler, "PATH",
                         "Try this compiler on a tiny program, and say which of regblame's assumptions hold"}},
                       {"doctor", "doctor --compiler nvfortran"}};
  });
  add(run_manual, [&](ManualOptions& own) {
    return CommandSpec{"manual",
                       "",
                       {},
                       {{"DIR", &own.directory, "", "Where to write the manual pages and completions", true}},
                       {"manual build/manual"}};
  });
  add(run_kernel_names, [&](Options&) { return CommandSpec{"kernel-names", "", {}, {}, {"kernel-names"}}; });
  add(run_gate, [&](GateOptions& own) {
    return CommandSpec{"gate",
                       "",
                       {},
                       {{"OBJECTS", &own.objects, "", "The list that the CMake module wrote", true}},
                       {"gate build/CMakeFiles/regblame-objects-.txt"}};
  });
  add(run_gc, [&](GcOptions& own) {
    return CommandSpec{
        "gc",
        "Delete old measurements that no ref needs",
        {"json"},
        {{"--dry-run", &own.dry_run, "", "Only count them"},
         {"--keep-days", &own.keep_days, "N", "Keep what is newer than N days; 30 by default", false, 0, 36500}},
        {"gc --dry-run"}};
  });
  add(run_daemon, [&](DaemonOptions& own) {
    return CommandSpec{"daemon",
                       "Start, stop or query the daemon",
                       {"json"},
                       {{"ACTION", &own.action, "", "start, stop or status", true}},
                       {"daemon status"}};
  });
  return table;
}

std::vector<Parameter> common_parameters(CommonOptions& options) {
  return {
      {"-C", &options.directory, "DIR", "Run as if started in DIR"},
      {"--build", &options.build, "NAME", "Which build to look at; by default, the latest"},
      {"--arch", &options.arch, "ARCH", "The architecture, such as sm_90; 'sm_8*' selects several"},
  };
}

}  // namespace regblame::cli
