#include "daemon/compile/recorder.hpp"

#include <unistd.h>

#include <algorithm>

#include "core/report/cubin.hpp"
#include "daemon/compile/dependencies.hpp"
#include "daemon/compile/device_link.hpp"
#include "daemon/compile/verdict.hpp"

namespace regblame::daemon {
namespace {

bool has_separate_functions(const core::CompileCommand& command) {
  return command.relocatable || command.debug;
}

/// ptxas never names the file. It goes through the sources in order, unless --threads has them race;
/// then each is compiled again by itself.
std::vector<core::Report> reports_by_source(const Job& job, const core::Report& whole) {
  const core::CompileCommand& command = job.command;
  const std::size_t count = command.sources.size();
  std::vector<core::Report> reports(count);
  if (command.link_time_optimised && core::links_device_code(command)) return reports;  // the report is the link's
  if (count <= 1 || (whole.modules.empty() && whole.compiled.empty())) return std::vector(count, whole);
  if (command.family == core::Family::nvcc && !command.threaded && !whole.mixed && whole.modules.size() % count == 0) {
    const auto start = [&](std::size_t source) {
      return source == count ? whole.compiled.end()
                             : whole.compiled.begin() +
                                   static_cast<std::ptrdiff_t>(whole.modules[source * whole.modules.size() / count]);
    };
    for (std::size_t at = 0; at < count; ++at)
      reports[at] = {{start(at), start(at + 1)}, {}, whole.functions, {0}, false};
    return reports;
  }
  std::vector<core::Strings> commands;
  for (const std::string& source : command.sources)
    commands.push_back(side_command(job, source, {job.report_flags.at(0), "-c", "-o", job.request->scratch}));
  std::ranges::transform(probe(*job.request, commands), reports.begin(), [&](const system::Outcome* again) {
    return core::parse_report(again->err + again->out, has_separate_functions(command));
  });
  return reports;
}

std::string why_no_figures(const core::CompileCommand& command, const core::Report& report) {
  if (report.mixed) return "the compiler's report was mixed up with another's";
  // nvfortran runs ptxas only for a file that has kernels.
  if (!report.modules.empty() || !report.compiled.empty() || command.family == core::Family::nvhpc) return {};
  if (command.link_time_optimised) return "with -dlto its code is made at the device link, which was not seen";
  return "no machine code was made, only PTX; name a real architecture, such as sm_80";
}

std::string read_output(const std::string& path) {
  constexpr std::int64_t largest = std::int64_t{1} << 30;
  const auto stamp = system::stamp_of(path.c_str());
  return stamp && stamp->regular && stamp->size < largest ? system::read_file(path) : "";
}

/// What all the measurements of one command share.
core::Measurement common_part(const Job& job, Workspace& workspace) {
  core::Measurement m;
  m.time = job.request->started_at;
  m.build = job.build;
  m.origin = job.scan_outputs.empty() ? core::Origin::built : core::Origin::scanned;
  m.toolchain = job.toolchain;
  m.flags = core::TextList(core::portable_flags(job.command.flags, job.places));
  m.head = workspace.head();
  bool edited = false;
  m.build_files = sum_of(workspace.build_files(build_file_globs(workspace), job.request->started_at, &edited));
  if (edited) m.build_files = core::unmatchable;
  return m;
}

core::LinkPart measure(const Job& job, core::Measurement m, const core::Report& report,
                       const Dependencies& dependencies, Workspace& workspace) {
  core::LinkPart part{{{}, report.compiled, {}}, report.functions, {}};
  // ptxas takes architectures in no fixed order, and kernels in none that means anything.
  std::ranges::stable_sort(part.record.kernels, {}, &core::Kernel::arch);
  m.source = workspace.name_of(dependencies.source, job.places);
  m.problem = why_no_figures(job.command, report);
  if (job.command.relocatable && (!report.compiled.empty() || job.command.link_time_optimised))
    m.stage = core::Stage::before_link;
  const core::Strings alone{dependencies.source};
  Inputs inputs =
      workspace.inputs(dependencies.files.empty() ? alone : dependencies.files, job.places, job.request->started_at);
  if (job.command.relocatable) part.input_digests = inputs.digests;
  set_inputs(m, std::move(inputs));
  if (dependencies.files.empty())
    std::tie(m.content, m.problem) = std::pair(core::unmatchable, "the compiler did not list its headers");

  part.record.measurement = std::move(m);
  part.record.recipe = {::geteuid(), system::machine_name(), job.places, {invocation_of(job, dependencies.source)}, {}};
  return part;
}

}  // namespace

protocol::Reply Recorder::answer(const protocol::Compile& request) {
  try {
    const std::optional<Job> job = toolchains_.understand(request);
    if (!request.outcome) return job ? plan(*job) : protocol::Plan{};
    if (job) return finish(*job, *request.outcome);
    return protocol::Verdict{request.outcome->out, request.outcome->err, false, {}};
  } catch (const ProbesNeeded& needed) {
    return protocol::ProbesWanted{needed.commands};
  }
}

protocol::Plan Recorder::plan(const Job& job) {
  if (!job.skip_reason.empty()) {
    archive_.try_with_store([&](storage::Store& store) { store.count_skip(job.skip_reason); });
    return {};
  }
  protocol::Plan plan{true, job.command.family == core::Family::nvhpc, job.request->arguments};
  std::ranges::copy(job.report_flags, std::back_inserter(plan.arguments));
  std::ranges::copy(depfile_flags(job), std::back_inserter(plan.arguments));
  return plan;
}

/// Leaves in `kernels` what the budget is to judge.
std::string Recorder::store(const Job& job, const core::Report& report, Workspace& workspace, core::Kernels& kernels) {
  const core::CompileCommand& command = job.command;
  const std::vector<core::Report> reports = reports_by_source(job, report);
  const std::vector<Dependencies> dependencies = dependencies_of(job, workspace);
  const core::Measurement common = common_part(job, workspace);
  const bool links = core::links_device_code(command);
  std::vector<core::LinkPart> parts;
  std::vector<core::Record> records;
  for (std::size_t at = 0; at < reports.size(); ++at) {
    core::LinkPart& part = parts.emplace_back(measure(job, common, reports[at], dependencies[at], workspace));
    const std::string output = core::output_for(command, command.sources[at]);
    part.record.measurement.output = output_name(job.usual_place(output), job.places);
    const std::string binary = read_output(output);
    core::add_launch_bounds(part.record.kernels, binary);
    records.push_back(part.record);
    if (const core::Measurement& m = part.record.measurement; !m.problem.empty() && m.stage == core::Stage::final) {
      archive_.try_with_store([&](storage::Store& store) { store.count_skip(m.problem); });
    }
    if (!command.relocatable || links) continue;
    archive_.try_with_store([&](storage::Store& store) {
      const auto objects = core::objects_in(binary);
      if (objects.size() == 1) store.add_object(core::digest_of(objects[0]), output, part);
    });
  }
  std::size_t first_judged = 0;
  if (links) {
    std::vector<core::Record> linked = link_records(
        job, common, report, command.relocatable ? parts : std::vector<core::LinkPart>{}, archive_, workspace);
    const std::string binary = linked.empty() ? "" : read_output(core::output_for(command, ""));
    for (core::Record& record : linked) core::add_launch_bounds(record.kernels, binary);
    if (!linked.empty() && command.relocatable) first_judged = records.size();
    std::ranges::move(linked, std::back_inserter(records));
  }
  kernels.clear();
  for (std::size_t at = first_judged; at < records.size(); ++at) {
    std::ranges::move(core::described(records[at].kernels, records[at].measurement, "", false),
                      std::back_inserter(kernels));
  }
  return records.empty() ? "" : archive_.record(records);
}

protocol::Verdict Recorder::finish(const Job& job, const system::Outcome& outcome) {
  const core::CompileCommand& command = job.command;
  protocol::Verdict verdict{
      core::without_report(outcome.out, command.shown), core::without_report(outcome.err, command.shown), false, {}};
  if (outcome.status != 0) return verdict;

  const std::shared_ptr<Workspace> workspace = workspaces_.at(job.places.root);
  const core::Report report = core::parse_report(outcome.err + outcome.out, has_separate_functions(command));
  // The budget holds even if nothing can be recorded.
  core::Measurement bare;
  bare.source =
      workspace->name_of(command.sources.empty() ? core::output_for(command, "") : command.sources[0], job.places);
  bare.toolchain = job.toolchain;
  bare.flags = core::TextList(command.flags);
  core::Kernels kernels = core::described(core::final_kernels(report), bare, "", false);
  std::string warning;
  try {
    warning = store(job, report, *workspace, kernels);
  } catch (const std::exception& error) {
    warning = std::string("this compile is not recorded: ") + error.what();
  }
  if (!warning.empty()) verdict.err += "regblame: warning: " + core::printable(warning) + "\n";
  add_judgement(verdict, job, kernels, *workspace);
  return verdict;
}

}  // namespace regblame::daemon
