#pragma once
// The commands, each with what it takes. Each throws on what it cannot do.

#include "cli/options.hpp"

namespace regblame::cli {

struct AcceptOptions : Options {
  std::string base;
  std::string command;
  std::string configure;
  std::int64_t jobs = 0;
};
Exit run_accept(Session& session, const AcceptOptions& options);

struct BackfillOptions : Options {
  std::string range;
  std::string kernel;
  std::int64_t jobs = 0;
  std::string command;
  std::string configure;
  bool dry_run = false;
  std::string shard;
};
Exit run_backfill(Session& session, const BackfillOptions& options);

struct BisectOptions : Options {
  std::string pattern;
  std::string range;
  std::string metric;
  std::int64_t max_compiles = 40;
};
Exit run_bisect(Session& session, const BisectOptions& options);

struct BlameOptions : Options {
  std::string pattern;
  std::string range;
  std::string metric;
};
Exit run_blame(Session& session, const BlameOptions& options);

struct CheckOptions : Options {
  std::string revision;
  std::string base;
  std::string command;
  std::string configure;
  std::int64_t jobs = 0;
};
Exit run_check(Session& session, const CheckOptions& options);

struct CleanBuildOptions : Options {
  std::string command;
};
Exit run_clean_build(Session& session, const CleanBuildOptions& options);

struct CompareOptions : Options {
  std::string before;
  std::string after;
  std::string revision;
  std::string kernel;
  bool all = false;
  bool exit_code = false;
};
Exit run_compare(Session& session, const CompareOptions& options);

struct DaemonOptions : Options {
  std::string action;
};
Exit run_daemon(Session& session, const DaemonOptions& options);

struct DiffOptions : Options {
  std::string from;
  std::string to;
  std::string kernel;
  bool all = false;
  bool previous = false;
  bool trials = false;
  bool exit_code = false;
};
Exit run_diff(Session& session, const DiffOptions& options);

struct DoctorOptions : Options {
  std::string tree;
  std::string compiler;
};
Exit run_doctor(Session& session, const DoctorOptions& options);

struct ExplainOptions : Options {
  std::string pattern;
  std::string base;
  Strings with;
};
Exit run_explain(Session& session, const ExplainOptions& options);

struct ExportOptions : Options {
  std::string file;
};
Exit run_export(Session& session, const ExportOptions& options);

struct GateOptions : Options {
  std::string objects;
};
Exit run_gate(Session& session, const GateOptions& options);

struct GcOptions : Options {
  bool dry_run = false;
  std::int64_t keep_days = 30;
};
Exit run_gc(Session& session, const GcOptions& options);

struct ImportOptions : Options {
  std::string file;
};
Exit run_import(Session& session, const ImportOptions& options);

struct InitOptions : Options {
  bool force = false;
};
Exit run_init(Session& session, const InitOptions& options);

struct InspectOptions : Options {
  std::string file;
  std::string kernel;
  bool all = false;
  bool explain = false;
  std::string record;
  std::string source;
};
Exit run_inspect(Session& session, const InspectOptions& options);

struct LogOptions : Options {
  std::string pattern;
  std::string range;
};
Exit run_log(Session& session, const LogOptions& options);

struct ManualOptions : Options {
  std::string directory;
};
Exit run_manual(Session& session, const ManualOptions& options);
Exit run_kernel_names(Session& session, const Options& options);

struct OccupancyOptions : Options {
  std::int64_t registers = 0;
  std::int64_t shared = 0;
};
Exit run_occupancy(Session& session, const OccupancyOptions& options);

struct PullOptions : Options {
  std::string remote;
};
Exit run_pull(Session& session, const PullOptions& options);

struct PushOptions : Options {
  std::string remote;
};
Exit run_push(Session& session, const PushOptions& options);

struct ReportOptions : Options {
  std::string range;
  std::string output;
  std::string kernel;
};
Exit run_report(Session& session, const ReportOptions& options);

struct RunOptions : Options {
  std::string output;
  bool all = false;
  Strings command;
};
/// Ends the process as the program ended.
Exit run_program(Session& session, const RunOptions& options);

struct ScanOptions : Options {
  std::string tree;
  std::int64_t jobs = 0;
  bool all = false;
};
Exit run_scan(Session& session, const ScanOptions& options);

struct ShowOptions : Options {
  std::string revision;
  std::string kernel;
  bool all = false;
  std::string sort;
  std::int64_t top = 0;
  bool spilling = false;
  bool unmeasured = false;
};
Exit run_show(Session& session, const ShowOptions& options);

struct TuneOptions : Options {
  std::string pattern;
  std::string patch;
  std::string build_command;
  Strings program;
  std::int64_t max_compiles = 20;
  std::int64_t jobs = 0;
};
Exit run_tune(Session& session, const TuneOptions& options);

struct TryOptions : Options {
  std::string pattern;
  Strings with;
  bool sweep = false;
  std::string compiler;
  std::int64_t jobs = 0;
  bool all = false;
};
Exit run_try(Session& session, const TryOptions& options);
Exit run_try_compiler(Session& session, const TryOptions& options);

}  // namespace regblame::cli
