#include "daemon/compile/recorder.hpp"

#include <algorithm>

#include "analysis/gate/manifest.hpp"
#include "analysis/launch/run_matching.hpp"
#include "daemon/compile/dependencies.hpp"
#include "daemon/compile/prerequisites.hpp"
#include "daemon/compile/verdict.hpp"
#include "output/format/terminal.hpp"
#include "output/format/wrapping.hpp"
#include "protocol/codec.hpp"
#include "system/checkout.hpp"
#include "toolchains/recognition.hpp"
#include "toolchains/stopped.hpp"

namespace regblame::daemon {

namespace {

std::string warning_line(const Job& job, const std::string& text) {
  return output::fitted_lines({"regblame: warning: " + text},
                              output::width_from(system::variable(job.request->environment, "COLUMNS")));
}

/// With no more than a verdict needs.
Record record_of_report(const Job& job, const Report& report, Workspace& workspace) {
  const toolchains::CompileCommand& command = job.command;
  Record record{.measurement = {}, .kernels = job.toolchain().target().final_kernels(report), .recipe = std::nullopt};
  record.measurement.source = workspace.name_of(
      command.sources.empty() ? toolchains::output_for(command, "") : command.sources[0], job.directories);
  record.measurement.toolchain = job.version;
  record.measurement.flags = TextList(command.flags);
  return record;
}

}  // namespace

/// In its scratch build, tune gives single sources a flag: lines of "SOURCE\tFLAG".
static std::string flag_of_tune(const Job& job) {
  for (const std::string& line : split(system::variable(job.request->environment, "REGBLAME_SCRATCH_FLAGS"), "\n")) {
    const Strings parts = split(line, "\t");
    if (parts.size() == 2 && std::ranges::count(job.command.sources, parts[0]) > 0) return parts[1];
  }
  return {};
}

protocol::Reply Recorder::begin(const protocol::BeginCompile& request) {
  Probes probes(request.probes);
  const std::optional<Job> job = job_reader_.understand(request.compile, probes);
  if (!probes.wanted().empty()) return protocol::ProbesWanted{probes.wanted()};
  if (!job) return protocol::Plan{};
  const std::string flag = flag_of_tune(*job);
  if (flag.empty() || std::ranges::search(request.compile.arguments, split_words(flag))) return plan(*job);
  protocol::BeginCompile with_flag = request;
  toolchains::append(with_flag.compile.arguments, split_words(flag));
  return begin(with_flag);
}

/// Leaves a compile's sources as units with no metrics. With `is_unfinished` that is said of no version of them.
void Recorder::record_without_metrics(const Job& job, const std::string& reason, bool is_unfinished) {
  const std::shared_ptr<Workspace> workspace = workspaces_.at(job.directories.root, job.request->environment);
  for (std::size_t at = 0; at < job.command.sources.size(); ++at) {
    Measurement m = common_part(job, *workspace);
    m.time = system::now();
    m.source = workspace->name_of(job.command.sources[at], job.directories);
    m.output = output_name(job.usual_path(job.outputs[at].path), job.directories);
    set_inputs(m, workspace->inputs({job.command.sources[at]}, job.directories, 0));
    m.problem = reason;
    if (is_unfinished) m.content = unmatchable;
    compile_store_.record({{m, {}, std::nullopt}});
  }
}

/// Counts the compile, and returns a warning.
std::string Recorder::skip(const Job& job) {
  const std::shared_ptr<Workspace> workspace = workspaces_.at(job.directories.root, job.request->environment);
  Strings sources;
  for (const std::string& source : job.command.sources) sources.push_back(workspace->name_of(source, job.directories));
  compile_store_.count_skip(job.skip_reason, sources);
  // A program that is compiled to be run at once is no part of the build.
  if (!job.command.runs_program) record_without_metrics(job, job.skip_reason, false);
  return unmeasured_warning(job, sources, job.skip_reason, *workspace);
}

/// The build may go on, or hide the status, and then nothing else says that it has this unit.
void Recorder::note_failure(const Job& job, const system::Outcome& outcome) {
  const bool was_killed = outcome.signal != 0 || toolchains::was_stopped(outcome.status, outcome.err);
  if (!was_killed && original_checkout(job).empty()) return;
  try {
    record_without_metrics(job, was_killed ? "its last compile was killed" : analysis::compile_failed, true);
  } catch (const std::runtime_error&) {
    return;  // the compiler's own message matters more
  }
}

/// Once for each database; doctor goes on saying it.
std::string Recorder::notice_of_lost_caching(const Job& job) const {
  if (!job.request->is_run_by_cache || toolchains::is_launcher(job.request->arguments.front())) return {};
  try {
    make_database_directory(cache_notice_.parent_path());
    if (!fs::create_directory(cache_notice_)) return {};
  } catch (const std::runtime_error&) {
    return {};
  }
  return "regblame: warning: the cache runs regblame-launch, so it caches no GPU compile\n"
         "  put the launcher first: regblame-launch ccache nvcc\n"
         "  with CMake, configure with -DCMAKE_PROJECT_INCLUDE=\"$(regblame --cmake-include)\"\n";
}

protocol::Plan Recorder::plan(const Job& job) {
  if (!job.skip_reason.empty()) return {.warning = skip(job)};
  note_prerequisites(job, compile_store_);
  if (!has_device_code(job.command)) return {};
  protocol::Plan plan{.watch = true, .arguments = job.request->arguments, .job = protocol::encode<CompilePlan>(job)};
  plan.warning = notice_of_lost_caching(job);
  plan.report_words = job.toolchain().target().report_words();
  std::ranges::copy(job.report_flags, std::back_inserter(plan.arguments));
  std::ranges::copy(depfile_flags(job), std::back_inserter(plan.arguments));
  return plan;
}

/// Runs are matched by name alone here; check also follows a kernel that has changed its name.
void Recorder::add_launches(std::span<Kernel> kernels, const Measurement& m, Workspace& workspace) {
  const Kernels all(kernels.begin(), kernels.end());
  const auto findings = launch_sites_.read({.measurement = m,
                                            .kernels = [&] { return Kernels(all); },
                                            .blobs = [&] { return workspace.blobs(m.inputs.items()); },
                                            .is_on_disk = true},
                                           workspace);
  const std::shared_ptr<const std::vector<analysis::Run>> runs = compile_store_.runs();
  std::map<Digest, std::optional<Measurement>> tied;
  const auto measurement = [&](const Digest& identity) -> const Measurement* {
    const auto [entry, is_new] = tied.try_emplace(identity);
    if (is_new) entry->second = compile_store_.measurement(identity);
    return entry->second ? &*entry->second : nullptr;
  };
  const auto kernels_of = [this](const Measurement& former) { return compile_store_.kernels(former); };
  analysis::RunMatcher matcher(*runs, {.measurement = measurement, .kernels = kernels_of}, {});
  const std::map<std::string, InRun> in_runs = matcher.launches_in(m, all);
  for (Kernel& kernel : kernels) {
    if (findings->contains(kernel.symbol)) kernel.in_source = findings->at(kernel.symbol);
    if (in_runs.contains(kernel.symbol)) kernel.in_run = in_runs.at(kernel.symbol);
  }
}

/// Against each unit's last compile, so it comes before store().
std::vector<analysis::Change> Recorder::changes_in(std::span<const Record> records, Workspace& workspace) {
  std::vector<analysis::Change> changes;
  for (const Record& record : records) {
    const Measurement& m = record.measurement;
    Kernels own = analysis::described(record.kernels, m, "", false);
    const Kernels former = analysis::described(compile_store_.last_kernels(m), m, "", false);
    if (changes_between(former, own).empty()) continue;
    add_launches(own, m, workspace);
    std::ranges::move(changes_between(former, own), std::back_inserter(changes));
  }
  return changes;
}

/// Returns what went wrong with the database, or nothing.
std::string Recorder::store(const MeasuredCompile& measured) {
  for (const SkippedSource& skipped : measured.skipped)
    compile_store_.count_skip(
        skipped.has_metrics ? "what it read changed meanwhile, or was not listed" : skipped.reason, {skipped.source});
  for (const MadeObject& object : measured.objects) compile_store_.add_object(object.content, object.path, object.part);
  return measured.records.empty() ? "" : compile_store_.record(measured.records);
}

void Recorder::judge(protocol::Verdict& verdict, const Job& job, std::span<const Record> records,
                     Workspace& workspace) {
  Kernels kernels;
  for (const Record& record : records)
    std::ranges::move(analysis::described(record.kernels, record.measurement, "", false), std::back_inserter(kernels));
  const auto add = [&](Kernels& all) {
    std::span<Kernel> rest = all;
    try {
      for (const Record& record : records) {
        add_launches(rest.first(record.kernels.size()), record.measurement, workspace);
        rest = rest.subspan(record.kernels.size());
      }
    } catch (const std::exception& error) {
      verdict.err += warning_line(job, std::string("the launches of this compile are not known: ") + error.what());
    }
  };
  add_judgement(verdict, job, kernels, add, workspace);
}

protocol::Reply Recorder::end(const protocol::EndCompile& request) {
  const Job job{protocol::decode<CompilePlan>(request.job), &request.compile, request.started_at};
  const system::Outcome& outcome = request.outcome;
  const toolchains::CompileCommand& command = job.command;
  protocol::Verdict verdict{.out = job.toolchain().without_report(outcome.out, command),
                            .err = job.toolchain().without_report(outcome.err, command)};
  const Report report = job.toolchain().read_report(request.sifted_err + outcome.err + request.sifted_out + outcome.out,
                                                    outcome.status == 0 ? main_output(command) : "", command);
  const bool link_failed = toolchains::links_device_code(command) && !report.link_error.empty() && outcome.signal == 0;
  if (outcome.status != 0 && !link_failed) {
    note_failure(job, outcome);
    return verdict;
  }

  const std::shared_ptr<Workspace> workspace = workspaces_.at(job.directories.root, job.request->environment);
  std::optional<MeasuredCompile> measured;
  try {
    Probes probes(request.probes);
    const SourceReports sources = reports_of_sources(job, report, compile_store_, probes);
    if (!probes.wanted().empty()) return protocol::ProbesWanted{probes.wanted()};
    measured = measure_compile(job, report, sources, compile_store_, *workspace);
    for (const SkippedSource& skipped : measured->skipped) {
      if (!skipped.has_metrics) verdict.err += unmeasured_warning(job, {skipped.source}, skipped.reason, *workspace);
    }
    if (!job.command.budget_note.empty())
      verdict.err += said_under_budget(job, {measured->records.at(0).measurement.source},
                                       "note: " + job.command.budget_note, *workspace);
    if (wants_notes(job, *workspace))
      verdict.err += notes_on_changes(job, changes_in(measured->final_records(), *workspace), *workspace);
    if (const std::string trouble = store(*measured); !trouble.empty()) verdict.err += warning_line(job, trouble);
  } catch (const std::exception& error) {
    verdict.err += warning_line(job, std::string("this compile is not recorded: ") + error.what());
  }

  // The budget holds even if nothing could be recorded.
  if (!measured) measured = MeasuredCompile{.records = {record_of_report(job, report, *workspace)}};
  if (outcome.status == 0) judge(verdict, job, measured->final_records(), *workspace);
  return verdict;
}

protocol::Sifted sifted(const protocol::Sift& request) {
  const auto plan = protocol::decode<CompilePlan>(request.job);
  const toolchains::Toolchain& toolchain = toolchains::toolchain_named(plan.family);
  return {.shown = toolchain.without_report(request.lines, plan.command),
          .report = toolchain.target().report_in(request.lines)};
}

}  // namespace regblame::daemon
