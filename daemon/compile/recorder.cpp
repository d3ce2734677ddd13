#include "daemon/compile/recorder.hpp"

#include <unistd.h>

#include <algorithm>

#include "analysis/gate/manifest.hpp"
#include "analysis/launch/run_matching.hpp"
#include "daemon/compile/dependencies.hpp"
#include "daemon/compile/device_link.hpp"
#include "daemon/compile/prerequisites.hpp"
#include "daemon/compile/verdict.hpp"
#include "protocol/codec.hpp"
#include "system/checkout.hpp"
#include "targets/elf.hpp"
#include "toolchains/recognition.hpp"
#include "toolchains/stopped.hpp"

namespace regblame::daemon {
namespace {

/// A program holds the kernels of all that went into it, so its sources are compiled again, each by itself. So is one
/// whose output cannot be read.
std::vector<Report> reports_from_outputs(const Job& job) {
  const toolchains::CompileCommand& command = job.command;
  const bool has_own_output =
      command.product != toolchains::Product::program ||
      (command.sources.size() == 1 && command.objects.empty() && command.library_directories.empty());
  std::vector<Report> reports(command.sources.size());
  for (std::size_t at = 0; at < reports.size() && !command.link_time_optimised; ++at) {
    const PlannedOutput& planned = job.outputs.at(at);
    const bool is_new =
        system::stamp_of(planned.path.c_str()).value_or(system::FileStamp{}).changed_at != planned.changed_at;
    if (has_own_output && is_new) reports[at] = job.toolchain().read_report("", planned.path, command);
    if (!reports[at].modules.empty()) continue;
    const std::string output = job.request->scratch + "/side" + std::to_string(at) + ".o";
    probe(*job.request,
          {side_command(job, command.sources[at], {.goal = toolchains::Goal::device_code, .output = output})});
    reports[at] = job.toolchain().read_report("", output, {});
  }
  return reports;
}

/// A report never names the file. Unless those of several sources come in order, each is compiled again by itself.
std::vector<Report> reports_by_source(const Job& job, const Report& whole) {
  if (job.toolchain().traits().has_metrics_in_output) return reports_from_outputs(job);
  const toolchains::CompileCommand& command = job.command;
  const std::size_t count = command.sources.size();
  std::vector<Report> reports(count);
  if (command.link_time_optimised && toolchains::links_device_code(command))
    return reports;  // the report is the link's
  if (count <= 1 || (whole.modules.empty() && whole.compiled.empty())) return std::vector(count, whole);
  if (command.reports_in_order && !whole.mixed && whole.modules.size() % count == 0) {
    const auto start = [&](std::size_t source) {
      return source == count ? whole.compiled.end()
                             : whole.compiled.begin() +
                                   static_cast<std::ptrdiff_t>(whole.modules[source * whole.modules.size() / count]);
    };
    for (std::size_t at = 0; at < count; ++at)
      reports[at] = {
          .compiled = {start(at), start(at + 1)}, .linked = {}, .functions = whole.functions, .modules = {0}};
    return reports;
  }
  std::vector<Strings> commands;
  for (const std::string& source : command.sources)
    commands.push_back(side_command(job, source, {.with_report = true}));
  std::ranges::transform(probe(*job.request, commands), reports.begin(), [&](const system::Outcome* again) {
    return job.toolchain().target().parse_report(again->err + again->out, has_separate_functions(command));
  });
  return reports;
}

std::string why_no_metrics(const Job& job, const Report& report) {
  const toolchains::CompileCommand& command = job.command;
  if (!report.problem.empty()) return report.problem;
  if (report.mixed) return "the compiler's report was mixed up with another's";
  if (!report.modules.empty() || !report.compiled.empty() || !job.toolchain().traits().reports_without_kernels)
    return {};
  if (command.output_suffix == ".ptx") return "it is compiled to PTX, which has no figures";
  if (command.link_time_optimised) return "its code is made at the device link, which was not seen";
  if (command.makes_only_ptx) return "no machine code was made, only PTX; name a real architecture, such as sm_80";
  return "the compiler's report did not arrive; a script in between may be sending its output elsewhere";
}

std::string read_output(const std::string& path) {
  constexpr std::int64_t largest = std::int64_t{1} << 30;
  const auto stamp = system::stamp_of(path.c_str());
  return stamp && stamp->regular && stamp->size < largest ? system::read_file(path) : "";
}

/// What a script that shapes this compile is likely to spell out. A flag as short as -G is in scripts of every kind.
Strings telling_words(const Job& job) {
  constexpr std::size_t shortest_flag = 5;
  Strings words{std::string(file_name(job.compiler))};
  std::ranges::copy_if(job.command.flags, std::back_inserter(words),
                       [](const std::string& flag) { return flag.size() >= shortest_flag; });
  std::erase(words, "");
  return words;
}

/// Set for a build in a scratch checkout: the root of the user's own.
std::string original_checkout(const Job& job) {
  return system::variable(job.request->environment, "REGBLAME_SCRATCH_OF");
}

/// What all the measurements of one command share.
Measurement common_part(const Job& job, Workspace& workspace) {
  Measurement m;
  m.time = job.request->started_at;
  m.build = job.build;
  m.origin = job.scan_outputs.empty() ? Origin::built : Origin::scanned;
  m.toolchain = job.version;
  m.flags = TextList(portable_flags(job.command.flags, job.directories));
  m.head = workspace.head();
  m.checkout = job.directories.root;
  m.in_scratch = !original_checkout(job).empty();
  const BuildConfigState state = workspace.build_config(build_file_globs(workspace), job.request->started_at);
  m.build_files = state.build_files_edited ? unmatchable : state.build_files;
  m.build_code = state.build_files_edited ? unmatchable : state.build_code;
  m.build_config = state.build_config_edited ? unmatchable : state.build_config;
  m.build_scripts = workspace.scripts_naming(telling_words(job));
  return m;
}

/// A scratch build that reads a file of the user's checkout has not built its own commit, so nothing of it is kept.
void discard_if_it_read_the_original(const Job& job, Record& record) {
  const std::string original = original_checkout(job);
  if (original.empty()) return;
  Measurement& m = record.measurement;
  for (const std::string& entry : m.generated.items()) {
    const fs::path file = (fs::path(job.directories.root) / generated_path(entry)).lexically_normal();
    if (system::path_within(file.native(), job.directories.root) || !system::belongs_to_checkout(file, original))
      continue;
    m.problem = analysis::reads_other_checkout(file);
    m.content = m.build_files = unmatchable;
    m.build_config = unmatchable;
    record.kernels.clear();
    record.recipe.reset();
    return;
  }
}

LinkPart measure(const Job& job, Measurement m, const Report& report, const Dependencies& dependencies,
                 Workspace& workspace) {
  LinkPart part;
  part.record.kernels = report.compiled;
  part.functions = report.functions;
  // Architectures come in no fixed order, and kernels in none that means anything.
  std::ranges::stable_sort(part.record.kernels, {}, &Kernel::arch);
  m.source = workspace.name_of(dependencies.source, job.directories);
  Invocation invocation = invocation_of(job, dependencies.source);
  toolchains::append(invocation.flags, dependencies.flags);
  if (!dependencies.flags.empty() || !dependencies.flags_of_prerequisites.empty())
    m.flags = TextList(portable_flags(toolchains::flags_of_unit(job.command, dependencies), job.directories));
  m.problem = why_no_metrics(job, report);
  if (job.command.output_suffix == ".ptx") m.made = Made::ptx;
  if (job.command.relocatable && (!report.compiled.empty() || job.command.link_time_optimised))
    m.stage = Stage::before_link;
  const Strings alone{dependencies.source};
  Inputs inputs = workspace.inputs(dependencies.files.empty() ? alone : dependencies.files, job.directories,
                                   job.request->started_at);
  invocation.aliases.assign(inputs.aliases.begin(), inputs.aliases.end());
  if (job.command.relocatable) part.input_digests = inputs.digests;
  set_inputs(m, std::move(inputs));
  if (dependencies.files.empty()) {
    m.content = unmatchable;
    m.problem = "the compiler did not list its headers";
  }

  part.record.measurement = std::move(m);
  part.record.recipe = {.user = ::geteuid(),
                        .machine = system::machine_name(),
                        .directories = job.directories,
                        .compiles = {std::move(invocation)},
                        .link_flags = {}};
  discard_if_it_read_the_original(job, part.record);
  return part;
}

}  // namespace

protocol::Reply Recorder::answer(const protocol::Compile& request) {
  try {
    if (request.outcome) {
      return finish(Job{protocol::decode<CompilePlan>(request.job), &request}, *request.outcome);
    }
    const std::optional<Job> job = job_reader_.understand(request);
    return job ? plan(*job) : protocol::Plan{};
  } catch (const ProbesNeeded& needed) {
    return protocol::ProbesWanted{needed.commands};
  }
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
  return "regblame: warning: a cache runs regblame-launch, and so caches no GPU compile. Put the launcher first, as in "
         "'regblame-launch ccache nvcc'; with CMake, configure with -DCMAKE_PROJECT_INCLUDE=\"$(regblame "
         "--cmake-include)\"\n";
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
void Recorder::add_launches(Kernels& kernels, const Measurement& m, Workspace& workspace) {
  const auto findings = launch_sites_.read({.measurement = m,
                                            .kernels = [&] { return kernels; },
                                            .blobs = [&] { return workspace.blobs(m.inputs.items()); },
                                            .is_on_disk = true},
                                           workspace);
  const std::shared_ptr<const std::vector<analysis::Run>> runs = compile_store_.runs();
  analysis::RunMatcher matcher(*runs, {.measurement = [](const Digest&) { return nullptr; }, .kernels = {}}, {});
  const std::map<std::string, InRun> in_runs = matcher.launches_in(m, kernels);
  for (Kernel& kernel : kernels) {
    if (findings->contains(kernel.symbol)) kernel.in_source = findings->at(kernel.symbol);
    if (in_runs.contains(kernel.symbol)) kernel.in_run = in_runs.at(kernel.symbol);
  }
}

std::string Recorder::store(const Job& job, const Report& report, Workspace& workspace, Kernels& kernels) {
  const toolchains::CompileCommand& command = job.command;
  const std::vector<Report> reports = reports_by_source(job, report);
  const std::vector<Dependencies> dependencies = dependencies_of(job, search_for(job, compile_store_));
  Measurement common = common_part(job, workspace);
  common.milliseconds = (system::now() - common.time) / 1'000'000 / std::max<std::int64_t>(std::ssize(reports), 1);
  const bool links = toolchains::links_device_code(command);
  std::vector<LinkPart> parts;
  std::vector<Record> records;
  std::string warnings;
  for (std::size_t at = 0; at < reports.size(); ++at) {
    LinkPart& part = parts.emplace_back(measure(job, common, reports[at], dependencies[at], workspace));
    const std::string output = toolchains::output_for(command, command.sources[at]);
    part.record.measurement.output = output_name(job.usual_path(output), job.directories);
    const std::string binary = read_output(output);
    job.toolchain().target().read_binary(part.record.kernels, binary);
    records.push_back(part.record);
    const Measurement& m = part.record.measurement;
    if (!m.problem.empty() && m.stage == Stage::final && m.made != Made::ptx) {
      const bool has_no_metrics = !why_no_metrics(job, reports[at]).empty();
      compile_store_.count_skip(has_no_metrics ? m.problem : "what it read changed meanwhile, or was not listed",
                                {m.source});
      if (has_no_metrics) warnings += unmeasured_warning(job, {m.source}, m.problem, workspace);
    }
    const auto objects = command.relocatable && !links ? targets::objects_in(binary) : std::vector<std::string_view>{};
    if (objects.size() == 1) compile_store_.add_object(digest_of(objects[0]), output, part);
  }
  std::size_t first_judged = 0;
  if (links) {
    std::vector<Record> linked =
        link_records(job, common, report, command.relocatable ? parts : std::vector<LinkPart>{}, report.link_error,
                     compile_store_, workspace);
    const std::string binary = linked.empty() ? "" : read_output(toolchains::output_for(command, ""));
    for (Record& record : linked) job.toolchain().target().read_binary(record.kernels, binary);
    if (!linked.empty() && command.relocatable) first_judged = records.size();
    std::ranges::move(linked, std::back_inserter(records));
  }
  for (Record& record : records) {
    if (reads_generated_files(record.measurement)) record.measurement.code = workspace.code(common.time);
  }
  kernels.clear();
  const bool notifies = wants_notes(job, workspace);
  std::vector<analysis::Change> changes;
  for (std::size_t at = first_judged; at < records.size(); ++at) {
    const Measurement& m = records[at].measurement;
    Kernels own = analysis::described(records[at].kernels, m, "", false);
    const Kernels former = analysis::described(notifies ? compile_store_.last_kernels(m) : Kernels{}, m, "", false);
    const bool has_changes = notifies && !changes_between(former, own).empty();
    if (has_changes || needs_launches(job, own, workspace)) add_launches(own, m, workspace);
    if (has_changes) std::ranges::move(changes_between(former, own), std::back_inserter(changes));
    std::ranges::move(own, std::back_inserter(kernels));
  }
  if (!changes.empty()) warnings += notes_on_changes(job, changes, workspace);
  const std::string trouble = records.empty() ? "" : compile_store_.record(records);
  return trouble.empty() ? warnings : warnings + "regblame: warning: " + printable(trouble) + "\n";
}

protocol::Verdict Recorder::finish(const Job& job, const system::Outcome& outcome) {
  const toolchains::CompileCommand& command = job.command;
  protocol::Verdict verdict{.out = job.toolchain().without_report(outcome.out, command),
                            .err = job.toolchain().without_report(outcome.err, command)};
  const Report report =
      job.toolchain().read_report(job.request->sifted_err + outcome.err + job.request->sifted_out + outcome.out,
                                  outcome.status == 0 ? main_output(command) : "", command);
  const bool link_failed = toolchains::links_device_code(command) && !report.link_error.empty() && outcome.signal == 0;
  if (outcome.status != 0 && !link_failed) {
    note_failure(job, outcome);
    return verdict;
  }

  const std::shared_ptr<Workspace> workspace = workspaces_.at(job.directories.root, job.request->environment);
  // The budget holds even if nothing can be recorded.
  Measurement bare;
  bare.source = workspace->name_of(command.sources.empty() ? toolchains::output_for(command, "") : command.sources[0],
                                   job.directories);
  bare.toolchain = job.version;
  bare.flags = TextList(command.flags);
  Kernels kernels = analysis::described(job.toolchain().target().final_kernels(report), bare, "", false);
  try {
    verdict.err += store(job, report, *workspace, kernels);
  } catch (const std::exception& error) {
    verdict.err += "regblame: warning: this compile is not recorded: " + printable(error.what()) + "\n";
  }
  if (outcome.status == 0) add_judgement(verdict, job, kernels, *workspace);
  return verdict;
}

protocol::Sifted sifted(const protocol::Sift& request) {
  const auto plan = protocol::decode<CompilePlan>(request.job);
  const toolchains::Toolchain& toolchain = toolchains::toolchain_named(plan.family);
  return {.shown = toolchain.without_report(request.lines, plan.command),
          .report = toolchain.target().report_in(request.lines)};
}

}  // namespace regblame::daemon
