#include "daemon/compile/device_link.hpp"

#include <algorithm>
#include <set>

#include "daemon/compile/dependencies.hpp"
#include "targets/elf.hpp"

namespace regblame::daemon {
namespace {

struct Linked {
  std::vector<LinkPart> parts;
  std::vector<std::set<std::string>> named;  ///< beside `parts`: the link's kernels that each object mentions
  Strings unrecorded_objects;                ///< generated entries for device objects that were never seen compiled
};

Strings files_to_link(const toolchains::CompileCommand& command) {
  Strings files = command.objects;
  for (const std::string& library : command.libraries) {
    for (const std::string& directory : command.library_directories) {
      const fs::path archive = fs::path(directory) / ("lib" + library + ".a");
      if (system::is_present(archive)) files.push_back(archive.string());
    }
  }
  for (const fs::path archive : Strings(files)) {
    if (archive.extension() != ".a") continue;
    for (const std::string& member : targets::thin_members(system::read_regular_file(archive).value_or("")))
      files.push_back(system::real_path(archive.parent_path() / member).string());
  }
  std::ranges::sort(files);
  files.erase(std::ranges::unique(files).begin(), files.end());
  return files;
}

void add_objects(Linked& linked, const Job& job, const Kernels& kernels, CompileStore& compile_store,
                 Workspace& workspace) {
  for (const std::string& path : files_to_link(job.command)) {
    if (system::path_within(path, job.directories.toolkit)) continue;
    const std::string bytes = system::read_file_if_present(path).value_or("");
    bool has_unrecorded = false;
    for (const std::string_view object : targets::objects_in(bytes)) {
      std::optional<LinkPart> part = compile_store.object(digest_of(object));
      has_unrecorded = has_unrecorded || (!part && job.toolchain().target().holds_unlinked_code(object));
      if (!part) continue;
      std::set<std::string>& named = linked.named.emplace_back();
      for (const Kernel& kernel : part->record.measurement.problem.empty() ? Kernels{} : kernels) {
        if (contains(object, kernel.symbol + '\0')) named.insert(kernel.symbol);  // its host stub registers it by name
      }
      linked.parts.push_back(std::move(*part));
    }
    if (has_unrecorded)
      linked.unrecorded_objects.push_back(generated_entry(digest_of(bytes), workspace.name_of(path, job.directories)));
  }
}

/// Where one command compiles several sources and makes their code at the link, only an object of each says which
/// kernels are whose.
bool needs_own_objects(const Job& job) {
  return job.command.sources.size() > 1 && job.command.link_time_optimised && links_device_code(job.command);
}

std::string own_object(const Job& job, std::size_t source) {
  return job.request->scratch + "/own" + std::to_string(source) + ".o";
}

void name_own_kernels(Linked& linked, const Job& job, const Kernels& kernels) {
  for (std::size_t at = 0; at < linked.parts.size(); ++at) {
    const std::string object = system::read_regular_file(own_object(job, at)).value_or("");
    for (const Kernel& kernel : kernels) {
      // What stands around a local kernel's name is new in each compile.
      const std::string plain(job.toolchain().target().plain_symbol(kernel.symbol));
      if (contains(object, plain + '\0') || contains(object, plain + '.')) linked.named[at].insert(kernel.symbol);
    }
  }
}

/// The inputs of all the objects together. If two were made from different versions of a file, no tree matches.
void unite_inputs(Measurement& whole, const Linked& linked) {
  std::map<std::string, Digest> inputs;
  std::map<std::string_view, std::string> generated;
  for (const LinkPart& part : linked.parts) {
    const Measurement& m = part.record.measurement;
    if (m.content == unmatchable) whole.problem = m.problem;
    for (std::size_t at = 0; at < part.input_digests.size(); ++at) {
      const std::string& path = m.inputs.items().at(at);
      if (inputs.emplace(path, part.input_digests[at]).first->second != part.input_digests[at])
        whole.problem = "its link had objects from two versions of " + path;
    }
    for (const std::string& entry : m.generated.items()) generated.emplace(generated_path(entry), entry);
  }
  for (const std::string& entry : linked.unrecorded_objects) generated.emplace(generated_path(entry), entry);
  Strings paths;
  Strings entries;
  for (const auto& [path, digest] : inputs) {
    paths.push_back(path);
    whole.content += digest;
  }
  for (const auto& [path, entry] : generated) entries.push_back(entry);
  whole.inputs = TextList(std::move(paths));
  whole.generated = TextList(std::move(entries));
  if (!whole.problem.empty()) whole.content = unmatchable;
}

TextList link_flags_for(const Measurement& own, const Measurement& link, const Linked& linked) {
  std::set<std::string> flags{"(device link)"};
  const auto add = [&](const Measurement& other, const std::string& lead) {
    for (const std::string& flag : other.flags.items()) {
      if (!flag.starts_with("-I") && std::ranges::count(own.flags.items(), flag) == 0) flags.insert(lead + flag);
    }
  };
  add(link, "link: ");
  for (const LinkPart& part : linked.parts) add(part.record.measurement, "linked object: ");
  return TextList({flags.begin(), flags.end()});
}

/// The linker names no architecture when there is only one.
std::string only_architecture(const Job& job, const Linked& linked, const Report& report) {
  if (job.command.architectures.size() == 1) return job.command.architectures[0];
  std::set<std::string> seen;
  for (const Kernel& kernel : report.compiled) seen.insert(kernel.arch);
  for (const LinkPart& part : linked.parts) {
    for (const Kernel& kernel : part.record.kernels) seen.insert(kernel.arch);
  }
  return seen.size() == 1 ? *seen.begin() : "";
}

std::optional<Recipe> link_recipe(const Job& job, const Linked& linked, std::size_t own) {
  std::optional<Recipe> recipe = linked.parts[own].record.recipe;
  if (!recipe || !linked.unrecorded_objects.empty()) return std::nullopt;
  for (std::size_t at = 0; at < linked.parts.size(); ++at) {
    const std::optional<Recipe>& other = linked.parts[at].record.recipe;
    if (at != own && other) recipe->compiles.push_back(other->compiles.at(0));
  }
  recipe->link_flags = job.command.flags;
  return recipe;
}

using KernelKey = std::pair<std::string, std::string>;  ///< a symbol and an architecture

/// The link's kernels, shared out among the objects that have them.
struct Shares {
  std::vector<Kernels> of_parts;
  Kernels of_no_part;  ///< from libraries, or from objects that were never seen compiled
};

/// `own_parts` are the first few, which the command compiled itself.
Shares share_out(const Job& job, const Report& report, const Kernels& from_link, Linked& linked,
                 std::size_t own_parts) {
  const bool optimised = job.command.link_time_optimised;
  // A kernel's own spills are in the report of the run that made its code: the compile's, or with LTO the link's.
  std::map<KernelKey, const Kernel*> compiled;
  std::multimap<std::string, std::size_t> owners;
  std::vector<DeviceFunction> functions;
  for (std::size_t at = 0; at < linked.parts.size(); ++at) {
    const LinkPart& part = linked.parts[at];
    for (const Kernel& kernel : part.record.kernels) {
      compiled[{kernel.symbol, kernel.arch}] = &kernel;
      linked.named[at].insert(kernel.symbol);
    }
    for (const std::string& symbol : linked.named[at]) owners.emplace(symbol, at);
    if (at == 0 || at >= own_parts) functions.insert(functions.end(), part.functions.begin(), part.functions.end());
  }
  if (optimised || own_parts == 0) {
    if (optimised) functions.clear();
    functions.insert(functions.end(), report.functions.begin(), report.functions.end());
    for (const Kernel& kernel : report.compiled) compiled[{kernel.symbol, kernel.arch}] = &kernel;
  }

  const std::string usual_arch = only_architecture(job, linked, report);
  Shares shares{.of_parts = std::vector<Kernels>(linked.parts.size()), .of_no_part = {}};
  for (Kernel kernel : from_link) {
    if (!report.linked.empty()) {
      std::string arch = kernel.arch.empty() ? usual_arch : kernel.arch;
      // A link may call sm_100 what was compiled as sm_100f, for its whole family.
      if (!compiled.contains({kernel.symbol, arch}) && compiled.contains({kernel.symbol, arch + "f"})) arch += "f";
      const auto compile = compiled.find({kernel.symbol, arch});
      kernel = job.toolchain().target().linked_kernel(kernel, compile == compiled.end() ? nullptr : compile->second,
                                                      arch, functions);
    }
    for (auto [owner, end] = owners.equal_range(kernel.symbol); owner != end; ++owner)
      shares.of_parts[owner->second].push_back(kernel);
    if (owners.contains(kernel.symbol)) continue;
    if (own_parts == 1 && optimised) {
      shares.of_parts.front().push_back(kernel);
    } else {
      shares.of_no_part.push_back(kernel);
    }
  }
  return shares;
}

Record record_of(const Measurement& whole, Kernels kernels) {
  std::ranges::sort(kernels, {}, [](const Kernel& kernel) { return std::tie(kernel.arch, kernel.symbol); });
  return {.measurement = whole, .kernels = std::move(kernels), .recipe = std::nullopt};
}

}  // namespace

std::vector<Measurement> planned_link(std::vector<LinkPart> parts, const TextList& link_flags) {
  const Linked linked{.parts = std::move(parts), .named = {}, .unrecorded_objects = {}};
  Measurement link;
  link.flags = link_flags;
  Measurement whole;
  unite_inputs(whole, linked);
  std::vector<Measurement> planned;
  for (const LinkPart& part : linked.parts) {
    const Measurement& own = part.record.measurement;
    Measurement& m = planned.emplace_back(whole);
    m.source = own.source;
    m.flags = own.flags;
    m.toolchain = own.toolchain;
    m.link_flags = link_flags_for(own, link, linked);
  }
  return planned;
}

void probe_for_link(const Job& job, const Report& report, Probes& probes) {
  if (!needs_own_objects(job) || (report.linked.empty() && report.compiled.empty() && report.link_error.empty()))
    return;
  for (std::size_t at = 0; at < job.command.sources.size(); ++at)
    probes.outcome_of(side_command(job, job.command.sources[at], {.output = own_object(job, at)}));
}

std::vector<Record> link_records(const Job& job, const Measurement& common, const Report& report,
                                 std::vector<LinkPart> parts, const std::string& failure, CompileStore& compile_store,
                                 Workspace& workspace) {
  const Kernels& from_link = report.linked.empty() && job.command.link_time_optimised ? report.compiled : report.linked;
  if (from_link.empty() && failure.empty()) return {};
  const std::size_t own_parts = parts.size();
  Linked linked{
      .parts = std::move(parts), .named = std::vector<std::set<std::string>>(own_parts), .unrecorded_objects = {}};
  if (needs_own_objects(job)) name_own_kernels(linked, job, from_link);
  add_objects(linked, job, from_link, compile_store, workspace);
  Shares shares = share_out(job, report, from_link, linked, own_parts);

  Measurement whole = common;
  unite_inputs(whole, linked);
  if (!failure.empty()) {
    whole.made = Made::failed_link;
    whole.problem = "its device link failed: " + failure;
    shares.of_no_part.clear();  // the device runtime's, which a link that ends well would have dropped
  }
  whole.time += 1;  // after the compiles of the same command
  std::vector<Record> records;
  for (std::size_t at = 0; at < linked.parts.size(); ++at) {
    const Measurement& own = linked.parts[at].record.measurement;
    if (own.stage == Stage::final) continue;
    Record& record = records.emplace_back(record_of(whole, std::move(shares.of_parts[at])));
    record.recipe = link_recipe(job, linked, at);
    Measurement& m = record.measurement;
    m.source = own.source;
    m.output = own.output;
    m.flags = own.flags;
    m.build = own.build;
    m.link_flags = link_flags_for(own, common, linked);
  }
  if (!shares.of_no_part.empty()) {
    Measurement& m = records.emplace_back(record_of(whole, std::move(shares.of_no_part))).measurement;
    m.source = workspace.name_of(toolchains::output_for(job.command, ""), job.directories);
    m.output = m.source;
    m.link_flags = link_flags_for(m, common, linked);
  }
  return records;
}

}  // namespace regblame::daemon
