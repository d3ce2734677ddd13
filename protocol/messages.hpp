#pragma once
// What clients and the daemon say to each other. Each request stands alone, so any daemon can answer it,
// also one that was started in the middle of a compile.

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "system/process.hpp"

namespace regblame::protocol {

/// A short, silent command that the launcher ran for the daemon, such as the compiler with --version.
struct Probe {
  std::vector<std::string> arguments;
  system::Outcome outcome;
};

/// What the launcher was asked to run.
struct Compile {
  std::string root;
  std::string directory;
  std::vector<std::string> arguments;
  system::Environment environment;
  std::string scratch;  ///< a directory that the daemon may have the compiler write to
  bool is_run_by_cache = false;
};

/// Sent before the compiler runs. The reply is a Plan, or ProbesWanted.
struct BeginCompile {
  Compile compile;
  std::vector<Probe> probes{};
};

/// Sent after it. The reply is a Verdict, or ProbesWanted.
struct EndCompile {
  Compile compile;
  std::string job;  ///< the plan's, handed back
  std::int64_t started_at = 0;
  system::Outcome outcome{};  ///< with only the output that is not shown yet
  // The report's lines that Sift took out before that.
  std::string sifted_out{};
  std::string sifted_err{};
  std::vector<Probe> probes{};
};

/// Lines that a compiler which still runs has written, and that may be its report's.
struct Sift {
  std::string job;
  std::string lines;
};

/// A request from the command line. The launcher has no use for its type, so it stays encoded here.
struct Query {
  std::string question;  ///< a Question, of protocol/questions.hpp
  system::Environment environment{};
};

struct Status {};
struct Stop {};

using Request = std::variant<BeginCompile, EndCompile, Query, Status, Stop, Sift>;

/// Run these, and send the request again with their results.
struct ProbesWanted {
  std::vector<std::vector<std::string>> commands;
};

struct Plan {
  bool watch = false;  ///< false: run the user's command, and do not come back
  std::vector<std::string> arguments{};
  std::string job{};  ///< the command as the daemon understood it before the compiler ran
  std::string warning{};
  std::vector<std::string> report_words{};  ///< a line of output that holds none of these is no part of the report
};

struct Verdict {
  std::string out;
  std::string err;
  bool fail = false;
  std::vector<std::string> remove{};  ///< outputs that must not outlive a failure
};

struct Sifted {
  std::string shown;
  std::string report;
};

struct Answer {
  std::string body;
  std::size_t damaged_rows = 0;  ///< of the database, which were left out
};

struct Running {
  int pid = 0;
};

/// The request was heard and is being worked on. It tells a busy daemon from a frozen one.
struct Working {};

struct Refusal {
  std::string message;
};

using Reply = std::variant<ProbesWanted, Plan, Verdict, Answer, Running, Working, Refusal, Sifted>;

}  // namespace regblame::protocol
