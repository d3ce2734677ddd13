#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "analysis/launch/triton.hpp"
#include "analysis/names/name.hpp"
#include "cli/commands/commands.hpp"
#include "output/commands/inspection.hpp"
#include "output/text/kernel_tables.hpp"
#include "output/text/reading.hpp"
#include "output/text/records.hpp"
#include "output/text/wording.hpp"
#include "replay/tools.hpp"
#include "targets/elf.hpp"
#include "targets/registry.hpp"

namespace regblame::cli {
namespace {

constexpr std::size_t largest_input = std::size_t{1} << 30;

/// A target that complains of a file after another did has recognised it.
Inspection inspect_bytes(std::string_view bytes, const std::string& name) {
  Inspection all;
  std::exception_ptr complaint;
  for (const Target* target : targets::all_targets()) {
    try {
      Inspection found = target->inspect(bytes, name, replay::tool_runner());
      std::ranges::move(found.kernels, std::back_inserter(all.kernels));
      all.device_functions += found.device_functions;
      all.mixed = all.mixed || found.mixed;
      all.contexts.merge(found.contexts);
      std::ranges::move(found.unused_lines, std::back_inserter(all.unused_lines));
      std::ranges::move(found.remarks, std::back_inserter(all.remarks));
    } catch (const std::runtime_error&) {
      complaint = std::current_exception();
    }
  }
  if (all.kernels.empty() && complaint) std::rethrow_exception(complaint);
  return all;
}

Inspection inspect_file(std::string_view bytes, const std::string& name) {
  const Strings members = targets::thin_members(bytes);
  if (members.empty()) return inspect_bytes(bytes, name);
  Inspection all;
  std::string complaint;
  for (const std::string& member : members) {
    const std::string object = system::read_file(fs::path(name).parent_path() / member, largest_input);
    try {
      Inspection found = inspect_bytes(object, member);
      std::ranges::move(found.kernels, std::back_inserter(all.kernels));
      all.device_functions += found.device_functions;
    } catch (const std::runtime_error& error) {
      complaint = error.what();  // host code, unless all are so
    }
  }
  if (all.kernels.empty()) throw std::runtime_error(name + ": " + complaint);
  return all;
}

/// With the launch that a JSON file of the same name gives, as in Triton's cache.
Inspection inspect_path(const fs::path& path) {
  Inspection found = inspect_file(system::read_file(path, largest_input), path);
  const auto metadata = system::read_regular_file(fs::path(path).replace_extension(".json"));
  if (const auto launch = metadata ? analysis::launch_in_metadata(*metadata) : std::nullopt) {
    for (Kernel& kernel : found.kernels) kernel.in_source.sites = {*launch};
  }
  return found;
}

Inspection inspect_directory(const fs::path& directory) {
  std::set<fs::path> binaries;
  for (const fs::path& path :
       fs::recursive_directory_iterator(directory, fs::directory_options::skip_permission_denied)) {
    if (targets::is_lone_device_code(path.native())) binaries.insert(path);
  }
  Inspection all;
  std::string complaint = directory.string() + " holds no kernel's binary, as a cache of Triton's would";
  Strings complaints;
  for (const fs::path& path : binaries) {
    try {
      for (Kernel& kernel : inspect_path(path).kernels) {
        kernel.source = path.lexically_relative(directory);
        all.kernels.push_back(std::move(kernel));
      }
    } catch (const std::runtime_error& error) {
      complaint = complaints.emplace_back(error.what());
    }
  }
  if (all.kernels.empty()) throw std::runtime_error(complaint);
  for (const std::string& text : complaints) note(text);
  return all;
}

Inspection inspect_named(const std::string& file, const std::string& name) {
  if (file == "-") return inspect_file(system::read_all(STDIN_FILENO, name, largest_input), name);
  return fs::is_directory(file) ? inspect_directory(file) : inspect_path(file);
}

void record(Session& session, const InspectOptions& options, Kernels kernels) {
  if (const std::size_t nameless = std::erase_if(kernels, [](const Kernel& kernel) { return kernel.symbol.empty(); }))
    note(fmt::format("{} with no name cannot be recorded", count_of(nameless, "result")));
  protocol::Scope scope = session.scope();
  Measurement m;
  m.time = system::now();
  m.head = session.git().commit(options.record);
  m.source = options.source;
  m.origin = Origin::logged;
  m.commit_only = true;
  // A whole build's log would stand beside that build's own units, with every kernel twice.
  m.build = std::exchange(scope.build, "");
  if (m.build.empty() && !m.source.empty()) m.build = session.ask(protocol::GetOverview{scope}).build;
  if (m.build.empty()) m.build = "logs";
  session.ask(protocol::AddLog{scope, {.measurement = m, .kernels = kernels, .recipe = std::nullopt}});
  note(fmt::format("recorded {} for {} in build '{}'", count_of(kernels.size(), "kernel"), short_id(m.head), m.build));
}

}  // namespace

Exit run_inspect(Session& session, const InspectOptions& options) {
  if (options.record.empty() && !options.source.empty()) throw std::runtime_error("--source goes with --record");
  const std::string name = options.file == "-" ? "the input" : options.file;
  Inspection found;
  try {
    found = inspect_named(options.file, name);
  } catch (const std::runtime_error& error) {
    if (options.format == Format::json)
      print_json({{"kernels", Json::array()}, {"unmeasured", Json::array({json_of_unmeasured({"", error.what()})})}});
    throw;
  }

  for (Kernel& kernel : found.kernels) {
    if (!options.record.empty()) kernel.source = options.source;
  }
  if (!options.record.empty()) record(session, options, found.kernels);
  const bool names_no_arch = std::ranges::count(found.kernels, "", &Kernel::arch) > 0;
  if (names_no_arch && !session.options().arch.empty())
    note("the log does not name every kernel's architecture; --arch leaves those out");
  Strings names;
  for (const Kernel& kernel : options.kernel.empty() ? Kernels{} : found.kernels)
    names.push_back(analysis::parse_name(kernel.symbol).leaf);
  const analysis::Pattern pattern(options.kernel);
  const std::string arch = targets::canonical_arch(session.options().arch);
  std::erase_if(found.kernels, [&](const Kernel& kernel) {
    return !pattern.matches(kernel.symbol) || (!arch.empty() && !arch_matches(arch, kernel.arch));
  });

  pattern.keep_named(found.kernels, &Kernel::symbol);
  if (found.kernels.empty() && !names.empty())
    note(fmt::format("no kernel in {} matches '{}'{}", name, options.kernel, nearest_names(options.kernel, names)));
  const bool has_an_order = !found.contexts.empty() || options.format == Format::json;
  if (!has_an_order) sort_worst_first(found.kernels);
  print_inspection(found, {.format = options.format,
                           .launch = session.options().launch,
                           .explains = options.explain,
                           .is_grouped = !options.all && options.kernel.empty()});
  return fine;
}

}  // namespace regblame::cli
