#include "engines/tune/test_bench.hpp"

#include <fmt/format.h>

#include "engines/run/tracing.hpp"

namespace regblame::engines {

TestBench::TestBench(Session& user, std::string build_command, Strings program)
    : build_({.root = user.project().root, .database = directory_.path() / "history.db"},
             replay::whole_working_version(user.git()), "a copy of the working tree", "tune"),
      session_({.build = "tune", .arch = user.options().arch, .launch = user.options().launch},
               {.root = build_.root(), .database = directory_.path() / "history.db", .is_temporary = true}),
      command_(std::move(build_command)),
      program_(std::move(program)) {
  const std::string& users_root = user.project().root.native();
  for (std::string& word : program_) word = replace_directory(word, users_root, build_.root().native());
  build_.set("REGBLAME_NO_DAEMON", "1");
  build_.set("REGBLAME_BUDGET", "off");
  rebuild({});
}

void TestBench::rebuild(const Changes& changes) {
  const fs::path& root = build_.root();
  for (const auto& [path, text] : changes.texts) originals_.try_emplace(path, system::read_file(root / path));
  for (const auto& [path, original] : originals_) {
    const std::string& text = changes.texts.contains(path) ? changes.texts.at(path) : original;
    if (system::read_file(root / path) != text) system::write_file(root / path, text);
  }
  // A build knows nothing of our flags, and perhaps nothing of its headers.
  last_.sources.insert(changes.sources.begin(), changes.sources.end());
  for (const std::string& source : last_.sources) system::write_file(root / source, system::read_file(root / source));
  last_ = changes;

  std::string flags;
  for (const auto& [source, flag] : changes.flags) flags += fmt::format("{}\t{}\n", (root / source).string(), flag);
  build_.set("REGBLAME_SCRATCH_FLAGS", flags);
  ++builds_;
  build_.run(command_, Links::with);
}

ProgramRun TestBench::run_program() {
  const system::TemporaryDirectory traces("traces-", directory_.path());
  system::Environment environment = tracing_variables(traces.path());
  environment.insert(build_.environment(Links::without).begin(), build_.environment(Links::without).end());
  constexpr double a_day = 86'400;
  const std::int64_t began = system::now();
  const system::Outcome outcome = system::run({.arguments = program_,
                                               .directory = build_.root(),
                                               .environment = environment,
                                               .most_seconds = most_seconds_ > 0 ? most_seconds_ : a_day});
  // A candidate that spills badly can be this much slower, and is then of no use anyway.
  if (most_seconds_ == 0) most_seconds_ = 3 + 5e-9 * static_cast<double>(system::now() - began);

  analysis::Trace trace = trace_in(traces.path(), began);
  ProgramRun result{.problems = trace.problems};
  if (!trace.runs.empty()) result.run = std::ranges::max(trace.runs, {}, analysis::nanoseconds_of);
  if (outcome.timed_out) {
    result.failure = fmt::format("the program had not ended after {:.0f} s", most_seconds_);
  } else if (outcome.status != 0) {
    result.failure =
        failure_with_output(fmt::format("the program exits with status {}", outcome.status), outcome).what();
  }
  return result;
}

void TestBench::keep() {
  const system::Outcome copied = system::run({{"cp", "-a", build_.root(), build_.scratch().file("kept")}});
  if (copied.status != 0) throw std::runtime_error("cannot copy the build: " + copied.err);
}

ProgramRun TestBench::run_kept() {
  const auto swap = [this] {
    fs::rename(build_.root(), build_.scratch().file("aside"));
    fs::rename(build_.scratch().file("kept"), build_.root());
    fs::rename(build_.scratch().file("aside"), build_.scratch().file("kept"));
  };
  swap();
  ProgramRun result = run_program();
  swap();
  return result;
}

}  // namespace regblame::engines
