#include "daemon/compile/device_link.hpp"

#include <algorithm>
#include <set>

#include "targets/nvidia/cubin.hpp"

namespace regblame::daemon {
namespace {

struct Linked {
  std::vector<core::LinkPart> parts;
  std::vector<std::set<std::string>> named;  ///< beside `parts`: the link's kernels that each object mentions
  core::Strings unrecorded_objects;          ///< generated entries for device objects that were never seen compiled
};

core::Strings files_to_link(const core::CompileCommand& command) {
  core::Strings files = command.objects;
  for (const std::string& library : command.libraries) {
    for (const std::string& folder : command.library_folders) {
      const fs::path archive = fs::path(folder) / ("lib" + library + ".a");
      if (system::is_present(archive)) files.push_back(archive.string());
    }
  }
  std::ranges::sort(files);
  files.erase(std::ranges::unique(files).begin(), files.end());
  return files;
}

void add_objects(Linked& linked, const Job& job, const core::Kernels& kernels, CompileStore& compile_store,
                 Workspace& workspace) {
  for (const std::string& path : files_to_link(job.command)) {
    if (system::path_within(path, job.folders.toolkit)) continue;
    const std::string bytes = system::read_file_if_present(path).value_or("");
    bool has_unrecorded = false;
    for (const std::string_view object : core::objects_in(bytes)) {
      std::optional<core::LinkPart> part = compile_store.object(core::digest_of(object));
      has_unrecorded = has_unrecorded || (!part && core::contains(object, "__nv_relfatbin"));
      if (!part) continue;
      std::set<std::string>& named = linked.named.emplace_back();
      for (const core::Kernel& kernel : part->record.measurement.problem.empty() ? core::Kernels{} : kernels) {
        if (core::contains(object, kernel.symbol + '\0'))
          named.insert(kernel.symbol);  // its host stub registers it by name
      }
      linked.parts.push_back(std::move(*part));
    }
    if (has_unrecorded)
      linked.unrecorded_objects.push_back(
          core::generated_entry(core::digest_of(bytes), workspace.name_of(path, job.folders)));
  }
}

/// The inputs of all the objects together. If two were made from different versions of a file, no tree matches.
void unite_inputs(core::Measurement& whole, const Linked& linked) {
  std::map<std::string, core::Digest> inputs;
  std::map<std::string_view, std::string> generated;
  for (const core::LinkPart& part : linked.parts) {
    const core::Measurement& m = part.record.measurement;
    if (m.content == core::unmatchable) whole.problem = m.problem;
    for (std::size_t at = 0; at < part.input_digests.size(); ++at) {
      const std::string& path = m.inputs.items().at(at);
      if (inputs.emplace(path, part.input_digests[at]).first->second != part.input_digests[at])
        whole.problem = "its link had objects from two versions of " + path;
    }
    for (const std::string& entry : m.generated.items()) generated.emplace(core::generated_path(entry), entry);
  }
  for (const std::string& entry : linked.unrecorded_objects) generated.emplace(core::generated_path(entry), entry);
  core::Strings paths;
  core::Strings entries;
  for (const auto& [path, digest] : inputs) {
    paths.push_back(path);
    whole.content += digest;
  }
  for (const auto& [path, entry] : generated) entries.push_back(entry);
  whole.inputs = core::TextList(std::move(paths));
  whole.generated = core::TextList(std::move(entries));
  if (!whole.problem.empty()) whole.content = core::unmatchable;
}

core::TextList link_flags_for(const core::Measurement& own, const core::Measurement& link, const Linked& linked) {
  std::set<std::string> flags{"(device link)"};
  const auto add = [&](const core::Measurement& other, const std::string& lead) {
    for (const std::string& flag : other.flags.items()) {
      if (!flag.starts_with("-I") && std::ranges::count(own.flags.items(), flag) == 0) flags.insert(lead + flag);
    }
  };
  add(link, "link: ");
  for (const core::LinkPart& part : linked.parts) add(part.record.measurement, "linked object: ");
  return core::TextList({flags.begin(), flags.end()});
}

/// nvlink names no architecture when there is only one.
std::string only_architecture(const Job& job, const Linked& linked, const core::Report& report) {
  if (job.command.architectures.size() == 1) return job.command.architectures[0];
  std::set<std::string> seen;
  for (const core::Kernel& kernel : report.compiled) seen.insert(kernel.arch);
  for (const core::LinkPart& part : linked.parts) {
    for (const core::Kernel& kernel : part.record.kernels) seen.insert(kernel.arch);
  }
  return seen.size() == 1 ? *seen.begin() : "";
}

std::optional<core::Recipe> link_recipe(const Job& job, const Linked& linked, std::size_t own) {
  std::optional<core::Recipe> recipe = linked.parts[own].record.recipe;
  if (!recipe || !linked.unrecorded_objects.empty()) return std::nullopt;
  for (std::size_t at = 0; at < linked.parts.size(); ++at) {
    const std::optional<core::Recipe>& other = linked.parts[at].record.recipe;
    if (at != own && other) recipe->compiles.push_back(other->compiles.at(0));
  }
  recipe->link_flags = job.command.flags;
  return recipe;
}

}  // namespace

std::vector<core::Record> link_records(const Job& job, const core::Measurement& common, const core::Report& report,
                                       std::vector<core::LinkPart> parts, const std::string& failure,
                                       CompileStore& compile_store, Workspace& workspace) {
  const bool optimised = job.command.link_time_optimised;
  const core::Kernels& from_link = report.linked.empty() && optimised ? report.compiled : report.linked;
  if (from_link.empty() && failure.empty()) return {};
  Linked linked{std::move(parts), {}, {}};
  linked.named.resize(linked.parts.size());
  const std::size_t own_parts = linked.parts.size();
  add_objects(linked, job, from_link, compile_store, workspace);

  // A kernel's own spills are in the report of the ptxas run that made its code: the compile's, or with LTO the link's.
  std::map<std::pair<std::string, std::string>, const core::Kernel*> compiled;
  std::multimap<std::string, std::size_t> owners;
  std::vector<core::DeviceFunction> functions = optimised ? report.functions : std::vector<core::DeviceFunction>{};
  for (std::size_t at = 0; at < linked.parts.size(); ++at) {
    const core::LinkPart& part = linked.parts[at];
    for (const core::Kernel& kernel : part.record.kernels) {
      compiled[{kernel.symbol, kernel.arch}] = &kernel;
      linked.named[at].insert(kernel.symbol);
    }
    for (const std::string& symbol : linked.named[at]) owners.emplace(symbol, at);
    if (!optimised && (at == 0 || at >= own_parts))
      functions.insert(functions.end(), part.functions.begin(), part.functions.end());
  }
  for (const core::Kernel& kernel : optimised ? std::span(report.compiled) : std::span<const core::Kernel>())
    compiled[{kernel.symbol, kernel.arch}] = &kernel;

  const std::string usual_arch = only_architecture(job, linked, report);
  const std::size_t nobody = linked.parts.size();
  std::vector<core::Kernels> kernels(nobody + 1);
  for (const core::Kernel& link : from_link) {
    const std::string& arch = link.arch.empty() ? usual_arch : link.arch;
    const auto compile = compiled.find({link.symbol, arch});
    core::Kernel kernel = report.linked.empty()
                              ? link
                              : core::linked_kernel(link, compile == compiled.end() ? nullptr : compile->second, arch);
    if (!report.linked.empty() && kernel.callee_spill_bytes == 0) core::charge_callees(kernel, functions);
    if (!owners.contains(link.symbol)) kernels[own_parts == 1 && optimised ? 0 : nobody].push_back(kernel);
    for (auto [owner, end] = owners.equal_range(link.symbol); owner != end; ++owner)
      kernels[owner->second].push_back(kernel);
  }

  core::Measurement whole = common;
  unite_inputs(whole, linked);
  if (!failure.empty()) {
    whole.made = core::Made::failed_link;
    whole.problem = "its device link failed: " + failure;
    kernels[nobody].clear();  // the device runtime's, which a link that ends well would have dropped
  }
  whole.time += 1;  // after the compiles of the same command
  std::vector<core::Record> records;
  for (std::size_t at = 0; at <= nobody; ++at) {
    if (at == nobody ? kernels[at].empty() : linked.parts[at].record.measurement.stage == core::Stage::final) continue;
    core::Record& record = records.emplace_back(
        core::Record{whole, std::move(kernels[at]), at == nobody ? std::nullopt : link_recipe(job, linked, at)});
    std::ranges::sort(record.kernels, {},
                      [](const core::Kernel& kernel) { return std::tie(kernel.arch, kernel.symbol); });
    core::Measurement& m = record.measurement;
    if (at == nobody) {
      m.source = m.output = workspace.name_of(core::output_for(job.command, ""), job.folders);
      m.link_flags = link_flags_for(m, common, linked);
      continue;
    }
    const core::Measurement& own = linked.parts[at].record.measurement;
    std::tie(m.source, m.output, m.flags, m.build) = std::tie(own.source, own.output, own.flags, own.build);
    m.link_flags = link_flags_for(own, common, linked);
  }
  return records;
}

}  // namespace regblame::daemon
