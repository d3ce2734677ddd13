#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "cli/commands/commands.hpp"
#include "core/names/name.hpp"
#include "output/kernel_tables.hpp"
#include "output/reading.hpp"
#include "output/records.hpp"
#include "output/wording.hpp"
#include "system/interrupt.hpp"
#include "targets/nvidia/cubin.hpp"
#include "targets/nvidia/cuobjdump.hpp"

namespace regblame::cli {
namespace {

constexpr std::size_t largest_input = std::size_t{1} << 30;

struct Inspection {
  core::Kernels kernels;
  std::vector<core::Unmeasured> unmeasured;
  std::size_t device_functions = 0;
  bool mixed = false;
};

bool is_binary(std::string_view bytes) {
  return bytes.starts_with("\177ELF") || bytes.starts_with("!<arch>\n") || bytes.starts_with("\x50\xED\x55\xBA");
}

Inspection from_binary(const std::string& bytes, const std::string& name) {
  auto tool = system::find_program("cuobjdump");
  if (const auto nvcc = system::find_program("nvcc"); !tool && nvcc)
    tool = system::find_program(system::real_path(*nvcc).parent_path() / "cuobjdump");
  if (!tool)
    throw std::runtime_error(name +
                             " is a binary, and reading it takes cuobjdump, which is neither on PATH nor beside nvcc");
  const system::TemporaryFolder folder = system::scratch_folder();
  system::write_file(folder.path() / "binary", bytes);
  const system::Outcome dump = system::run({{*tool, "--dump-resource-usage", folder.path() / "binary"}});
  // The dump of a lone cubin names no architecture.
  const std::string arch = core::cubin_architecture(bytes);
  Inspection found;
  found.kernels =
      core::parse_resource_dump((arch.empty() ? "" : "arch = " + arch + "\n") + dump.out, &found.device_functions);
  core::add_launch_bounds(found.kernels, bytes);
  if (found.kernels.empty())
    throw std::runtime_error(name + " holds no machine code of a kernel" +
                             (core::contains(dump.out, "ptx code") ? ", only PTX" : ""));
  return found;
}

Inspection from_log(const std::string& text, const std::string& name) {
  const core::Report report = core::parse_report(text);
  Inspection found{core::final_kernels(report), {}, 0, report.mixed};
  std::ranges::move(core::parse_resource_dump(text, &found.device_functions), std::back_inserter(found.kernels));
  if (found.kernels.empty() && core::contains(std::string_view(text).substr(0, 400), std::string_view("\0", 1))) {
    throw std::runtime_error(name + " holds null bytes, as UTF-16 does; save it as UTF-8");
  }
  if (found.kernels.empty() && report.modules.empty()) {
    const bool failed = core::contains(text, "ptxas fatal");
    throw std::runtime_error(name + " holds no figures; " +
                             (failed ? "ptxas failed before it gave any"
                                     : "nvcc prints them with -Xptxas=-v, and nvfortran with -gpu=ptxinfo"));
  }
  for (const core::Kernel& kernel : found.kernels) {
    if (!kernel.registers)
      found.unmeasured.push_back({"", name_of(kernel) + (report.mixed ? ": lines of parallel jobs are mixed here"
                                                                      : ": the log ends before its figures")});
  }
  return found;
}

void record(Session& session, const core::Kernels& kernels) {
  const Options& options = session.options();
  core::Question question = session.question();
  core::Measurement m;
  m.time = system::now();
  m.head = session.git().commit(options.record);
  m.source = options.source;
  m.origin = core::Origin::logged;
  m.commit_only = true;
  // A whole build's log would stand beside that build's own units, with every kernel twice.
  m.build = std::exchange(question.build, "");
  if (m.build.empty() && !m.source.empty()) m.build = session.ask<core::Overview>("overview", question).build;
  if (m.build.empty()) m.build = "logs";
  question.records.push_back({m, kernels, std::nullopt});
  session.ask<std::size_t>("logged", question);
  note(fmt::format("recorded {} for {} in build '{}'", core::count_of(kernels.size(), "kernel"), short_id(m.head),
                   m.build));
}

}  // namespace

Exit run_inspect(Session& session) {
  const Options& options = session.options();
  if (options.record.empty() && !options.source.empty()) throw std::runtime_error("--source goes with --record");
  const bool piped = options.first == "-";
  const std::string name = piped ? "the input" : options.first;
  const std::string bytes =
      piped ? system::read_all(STDIN_FILENO, name, largest_input) : system::read_file(name, largest_input);
  Inspection found;
  try {
    found = is_binary(bytes) ? from_binary(bytes, name) : from_log(bytes, name);
  } catch (const std::runtime_error& error) {
    if (options.format == Format::json)
      print_json({{"kernels", Json::array()}, {"unmeasured", Json::array({json_of_unmeasured({"", error.what()})})}});
    throw;
  }
  for (core::Kernel& kernel : found.kernels) kernel.source = options.source;
  if (!options.record.empty()) record(session, found.kernels);
  const core::Pattern pattern(options.kernel);
  const std::string arch = core::canonical_arch(options.arch);
  std::erase_if(found.kernels, [&](const core::Kernel& kernel) {
    return !pattern.matches(kernel.symbol) || (!arch.empty() && !core::glob_matches(arch, kernel.arch));
  });

  if (found.mixed)
    note(
        "lines of parallel jobs are mixed in this log; what could belong to either kernel is left unknown. Build with "
        "Ninja, or make -O");
  const auto reading_of = [&](const core::Kernel& kernel) {
    return core::read_out(kernel, core::block_size_for(kernel, {}, options.threads));
  };
  const auto json_of = [&](const core::Kernel& kernel) {
    return options.explain ? json_of_kernel(kernel).add({{"explanation", Json::list(reading_of(kernel))}})
                           : json_of_kernel(kernel);
  };
  if (options.format == Format::json) {
    print_json({{"kernels", Json::list(found.kernels, json_of)},
                {"unmeasured", Json::list(found.unmeasured, json_of_unmeasured)},
                {"mixed", found.mixed}});
    return fine;
  }
  sort_worst_first(found.kernels);
  if (options.explain) {
    for (const core::Kernel& kernel : found.kernels) {
      say(brief_name(kernel) + "  " + kernel.arch, Tone::strong);
      std::ranges::for_each(reading_of(kernel), say_wrapped);
    }
    if (found.device_functions > 0) say(core::about_device_functions(found.device_functions));
    return fine;
  }
  print_kernels(found.kernels, options.format, !options.all && options.kernel.empty());
  if (found.kernels.empty()) print_remark("no kernels", options.format);
  return fine;
}

}  // namespace regblame::cli
