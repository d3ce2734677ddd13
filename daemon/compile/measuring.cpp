#include "daemon/compile/measuring.hpp"

#include <unistd.h>
#include <algorithm>

#include "analysis/gate/manifest.hpp"
#include "daemon/compile/device_link.hpp"
#include "daemon/compile/prerequisites.hpp"
#include "system/checkout.hpp"
#include "targets/elf.hpp"

namespace regblame::daemon {
namespace {

/// A program holds the kernels of all that went into it, so its sources are compiled again, each by itself. So is one
/// whose output cannot be read.
std::vector<Report> reports_from_outputs(const Job& job, Probes& probes) {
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
    if (probes.outcome_of(side_command(job, command.sources[at],
                                       {.goal = toolchains::Goal::device_code, .output = output})) != nullptr)
      reports[at] = job.toolchain().read_report("", output, {});
  }
  return reports;
}

/// A report never names the file. Unless those of several sources come in order, each is compiled again by itself.
std::vector<Report> reports_by_source(const Job& job, const Report& whole, Probes& probes) {
  if (job.toolchain().traits().has_metrics_in_output) return reports_from_outputs(job, probes);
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
  for (std::size_t at = 0; at < count; ++at) {
    if (const auto* again = probes.outcome_of(side_command(job, command.sources[at], {.with_report = true})))
      reports[at] = job.toolchain().target().parse_report(again->err + again->out, has_separate_functions(command));
  }
  return reports;
}

std::string why_no_metrics(const Job& job, const Report& report) {
  const toolchains::CompileCommand& command = job.command;
  if (!report.problem.empty()) return report.problem;
  if (report.mixed) return "the compiler's report was mixed up with another's";
  if (!report.modules.empty() || !report.compiled.empty() || !job.toolchain().traits().reports_without_kernels)
    return {};
  if (command.output_suffix == ".ptx") return "it is compiled to PTX, which has no register counts";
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
  Invocation invocation =
      invocation_of(job, dependencies.generated_copy.empty() ? dependencies.source : dependencies.generated_copy);
  toolchains::append(invocation.flags, dependencies.flags);
  if (!dependencies.flags.empty() || !dependencies.flags_of_prerequisites.empty())
    m.flags = TextList(portable_flags(toolchains::flags_of_unit(job.command, dependencies), job.directories));
  m.problem = why_no_metrics(job, report);
  if (job.command.output_suffix == ".ptx") m.made = Made::ptx;
  if (job.command.relocatable && (!report.compiled.empty() || job.command.link_time_optimised))
    m.stage = Stage::before_link;
  const Strings alone{dependencies.source};
  Inputs inputs =
      workspace.inputs(dependencies.files.empty() ? alone : dependencies.files, job.directories, job.started_at);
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

std::string original_checkout(const Job& job) {
  return system::variable(job.request->environment, "REGBLAME_SCRATCH_OF");
}

Measurement common_part(const Job& job, Workspace& workspace) {
  Measurement m;
  m.time = job.started_at;
  m.build = job.build;
  m.origin = job.scan_outputs.empty() ? Origin::built : Origin::scanned;
  m.toolchain = job.version;
  m.flags = TextList(portable_flags(job.command.flags, job.directories));
  m.head = workspace.head();
  m.checkout = job.directories.root;
  m.in_scratch = !original_checkout(job).empty();
  const BuildConfigState state = workspace.build_config(build_file_globs(workspace), job.started_at);
  m.build_files = state.build_files_edited ? unmatchable : state.build_files;
  m.build_code = state.build_files_edited ? unmatchable : state.build_code;
  m.build_config = state.build_config_edited ? unmatchable : state.build_config;
  m.build_scripts = workspace.scripts_naming(telling_words(job));
  return m;
}

SourceReports reports_of_sources(const Job& job, const Report& whole, CompileStore& store, Probes& probes) {
  probe_for_link(job, whole, probes);
  return {reports_by_source(job, whole, probes), dependencies_of(job, search_for(job, store), probes)};
}

MeasuredCompile measure_compile(const Job& job, const Report& whole, const SourceReports& sources, CompileStore& store,
                                Workspace& workspace) {
  const toolchains::CompileCommand& command = job.command;
  const Target& target = job.toolchain().target();
  const bool links = toolchains::links_device_code(command);
  Measurement common = common_part(job, workspace);
  common.milliseconds =
      (system::now() - common.time) / 1'000'000 / std::max<std::int64_t>(std::ssize(sources.reports), 1);

  MeasuredCompile measured;
  std::vector<LinkPart> parts;
  for (std::size_t at = 0; at < sources.reports.size(); ++at) {
    LinkPart part = measure(job, common, sources.reports[at], sources.dependencies[at], workspace);
    Measurement& m = part.record.measurement;
    const std::string output = toolchains::output_for(command, command.sources[at]);
    m.output = output_name(job.usual_path(output), job.directories);
    const std::string binary = read_output(output);
    target.read_binary(part.record.kernels, binary);
    measured.records.push_back(part.record);
    if (!m.problem.empty() && m.stage == Stage::final && m.made != Made::ptx)
      measured.skipped.push_back(
          {.source = m.source, .reason = m.problem, .has_metrics = why_no_metrics(job, sources.reports[at]).empty()});
    if (!command.relocatable) continue;
    if (links) {
      parts.push_back(std::move(part));
    } else if (const auto objects = targets::objects_in(binary); objects.size() == 1) {
      measured.objects.push_back({.content = digest_of(objects[0]), .path = output, .part = std::move(part)});
    }
  }

  if (links) {
    std::vector<Record> linked = link_records(job, common, whole, std::move(parts), whole.link_error, store, workspace);
    const std::string binary = linked.empty() ? "" : read_output(toolchains::output_for(command, ""));
    for (Record& record : linked) target.read_binary(record.kernels, binary);
    if (!linked.empty() && command.relocatable) measured.first_final = measured.records.size();
    std::ranges::move(linked, std::back_inserter(measured.records));
  }
  for (Record& record : measured.records) {
    if (reads_generated_files(record.measurement)) record.measurement.code = workspace.code(common.time);
  }
  return measured;
}

}  // namespace regblame::daemon
