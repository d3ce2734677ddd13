#include "replay/compiler.hpp"

#include <algorithm>

#include "targets/nvidia/cubin.hpp"
#include "toolchains/stopped.hpp"

namespace regblame::replay {
namespace {

using core::Strings;
using system::path_within;

/// The one -gencode that makes this architecture's code from the same virtual one as before.
std::string gencode_for(const Strings& flags, const std::string& arch) {
  std::string virtual_arch = "compute_" + arch.substr(std::min<std::size_t>(3, arch.size()));
  const bool has_code = std::ranges::any_of(
      flags, [&](const std::string& flag) { return flag.starts_with("-code=") && core::contains(flag, arch); });
  for (const std::string& flag : flags) {
    const Strings words = core::split(flag, ",=[]\"\\");
    const auto named =
        std::ranges::find_if(words, [](const std::string& word) { return word.starts_with("compute_"); });
    const bool makes_it =
        flag.starts_with("-gencode=") ? std::ranges::count(words, arch) > 0 : flag.starts_with("-arch=") && has_code;
    if (makes_it && named != words.end()) virtual_arch = *named;
  }
  return "-gencode=arch=" + virtual_arch + ",code=" + arch;
}

/// What two flags have in common if the later is meant to replace the earlier.
std::string option_name(const std::string& flag) {
  if (flag.starts_with("-O")) return "-O";
  if (flag.starts_with("-X") || flag.starts_with("-I") || flag.starts_with("-i")) return flag;
  if (flag.starts_with("-U")) return "-D" + flag.substr(2);
  return flag.substr(0, flag.find('='));
}

std::string complaint_of(const system::Outcome& outcome) {
  const std::string text = core::without_report(outcome.err + outcome.out, {});
  return core::trim(text).empty() ? "the compiler exited with status " + std::to_string(outcome.status) : text;
}

}  // namespace

std::string Compiler::moved(const std::string& text) const {
  const core::Folders& folders = unit_.recipe.folders;
  const bool own_toolkit = path_within(folders.toolkit, folders.root) && core::contains(text, folders.toolkit);
  return own_toolkit || text.starts_with("-ccbin=")
             ? text
             : core::replace_folder(text, folders.root, scratch_.root().native());
}

void Compiler::prepare(const Version& version, const std::string& source) {
  scratch_.show(version);
  contents_.clear();
  source_ = source.empty() ? moved(unit_.recipe.compiles.at(0).source) : (scratch_.root() / source).string();
  for (const std::string& entry : unit_.measurement.generated.items()) {
    const std::string path(core::generated_path(entry));
    if (path.starts_with('/') || path.starts_with("../") || system::is_present(scratch_.root() / path)) continue;
    // A unity file includes its sources by their full paths.
    if (const auto text = system::read_file_if_present(scratch_.project_root() / path)) {
      scratch_.add_generated(path, core::replace_all(*text, "#include \"" + unit_.recipe.folders.root + "/",
                                                     "#include \"" + scratch_.root().string() + "/"));
    }
  }
}

Strings Compiler::flags_for(const Strings& recorded, const Variation& variation) const {
  const bool narrowed =
      !variation.arch.empty() && unit_.recipe.compiles[0].family == core::Family::nvcc &&
      std::ranges::none_of(recorded, [](const std::string& flag) { return core::contains(flag, "lto"); });
  Strings flags;
  for (const std::string& flag : recorded) {
    const auto replaces = [&](const std::string& added) { return option_name(added) == option_name(flag); };
    if (!(narrowed && core::is_architecture_flag(flag)) && std::ranges::none_of(variation.flags, replaces))
      flags.push_back(moved(flag));
  }
  if (narrowed) flags.push_back(gencode_for(recorded, variation.arch));
  for (const std::string& flag : variation.flags) flags.push_back(moved(flag));
  return flags;
}

system::Outcome Compiler::run(const core::Invocation& invocation, const Strings& flags, const Strings& ending) const {
  system::Command command{{invocation.compiler}, moved(invocation.folder), system::current_environment(), ""};
  command.arguments.insert(command.arguments.end(), flags.begin(), flags.end());
  command.arguments.insert(command.arguments.end(), ending.begin(), ending.end());
  if (!path_within(command.folder.native(), scratch_.root().native())) command.folder = scratch_.file("elsewhere");
  fs::create_directories(command.folder);
  system::Environment& environment = *command.environment;
  for (const char* name : {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "NVCC_CCBIN", "CPATH", "CPLUS_INCLUDE_PATH"})
    environment.erase(name);
  for (const std::string& entry : invocation.environment) {
    const std::string name = entry.substr(0, entry.find('='));
    Strings folders = core::split(entry.substr(name.size() + 1), ":");
    if (name == "CPATH" || name.ends_with("INCLUDE_PATH"))
      std::ranges::transform(folders, folders.begin(), [&](const std::string& folder) { return moved(folder); });
    environment[name] = core::join(folders, ":");
  }
  environment["REGBLAME_DISABLE"] = "1";
  system::Outcome outcome = system::run(command);
  const bool stopped = outcome.status != 0 && core::was_stopped(outcome.status, outcome.err);
  if (stopped || outcome.signal != 0 || outcome.status == 127)
    throw std::runtime_error("the compiler did not run to its end: " + complaint_of(outcome));
  return outcome;
}

system::Outcome Compiler::run_own(const Variation& variation, const Strings& ending) {
  const core::Invocation& own = unit_.recipe.compiles.at(0);
  Strings rest = ending;
  if (own.family == core::Family::nvcc && !source_.ends_with(".ptx")) rest.emplace_back("-x=cu");
  rest.push_back(source_);
  return run(own, flags_for(own.flags, variation), rest);
}

std::optional<fs::path> Compiler::find_tool(const std::string& name) const {
  const fs::path compiler = unit_.recipe.compiles.at(0).compiler;
  for (const fs::path& beside : {system::real_path(compiler).parent_path() / name, compiler.parent_path() / name}) {
    if (system::is_present(beside)) return beside;
  }
  return system::find_program(name);
}

core::Digest Compiler::content_of(const std::string& file) {
  const auto [entry, is_new] = contents_.try_emplace(file);
  if (is_new && !fs::is_directory(scratch_.root() / file)) {
    // A generated file may name the scratch folder, which is another in each run.
    const auto text =
        system::read_file_if_present((scratch_.is_generated(file) ? scratch_.project_root() : scratch_.root()) / file);
    if (text) entry->second = core::digest_of(*text);
  }
  return entry->second;
}

bool Compiler::holds(const core::Trial& trial) {
  return std::ranges::equal(trial.files, trial.contents, [&](const std::string& file, const core::Digest& content) {
    return content_of(file) == content;
  });
}

void Compiler::add_inputs(core::Trial& trial, const Strings& files) {
  const core::Folders& folders = unit_.recipe.folders;
  const bool toolkit_is_conda = system::is_present(folders.toolkit + "/conda-meta");
  std::set<std::string> names(trial.files.begin(), trial.files.end());
  for (const std::string& spelt : files) {
    const std::string path = system::real_path(scratch_.root() / spelt).string();
    const auto inside = path_within(path, scratch_.root().native());
    if (!inside && core::is_system_folder(fs::path(path).parent_path(), folders, toolkit_is_conda)) continue;
    if (!inside && path_within(path, folders.root) && system::is_present(path) && !path_within(path, folders.toolkit))
      trial.errors = "it reads " + path + " by that full path, so an older version cannot be put in its place";
    if (system::is_present(path)) names.insert(inside.value_or(path));  // a #line may name any file
  }
  trial.files.assign(names.begin(), names.end());
  trial.contents.clear();
  for (const std::string& file : trial.files) trial.contents.push_back(content_of(file));
}

Compiler::Part Compiler::compile_part(std::size_t number, const Variation& variation, const Strings& ending) {
  const core::Invocation& invocation = unit_.recipe.compiles.at(number);
  const bool nvcc = invocation.family == core::Family::nvcc;
  const fs::path depfile = scratch_.file("headers.d");
  fs::remove(depfile);
  Strings rest = nvcc ? Strings{"-Xptxas=-v", "-MD", "-MF", depfile} : Strings{"-gpu=ptxinfo"};
  rest.insert(rest.end(), ending.begin(), ending.end());
  if (number > 0) rest.push_back(moved(invocation.source));
  if (number > 0 && nvcc) rest.insert(rest.end() - 1, "-x=cu");
  const system::Outcome outcome =
      number == 0 ? run_own(variation, rest) : run(invocation, flags_for(invocation.flags, variation), rest);
  Part part{{}, outcome.err + outcome.out};
  if (outcome.status != 0) {
    part.trial.errors = core::replace_all(complaint_of(outcome), scratch_.root().string() + "/", "");
    return part;
  }
  Strings files = core::parse_depfile(system::read_file_if_present(depfile).value_or(""));
  if (files.empty()) {  // nvfortran lists none
    std::ranges::copy_if(unit_.measurement.inputs.items(), std::back_inserter(files),
                         [&](const std::string& path) { return system::is_present(scratch_.root() / path); });
  }
  add_inputs(part.trial, files);
  return part;
}

core::Trial Compiler::compile_and_link(const Variation& variation) {
  core::Trial whole;
  std::string reports;
  const core::Invocation& own = unit_.recipe.compiles[0];
  Strings link{"-dlink", "--resource-usage", "-Xptxas=-v", "-o", product()};
  if (own.family == core::Family::nvhpc) link = {"-shared", "-Wnvlink,-v", "-o", product()};
  std::string own_object;
  for (std::size_t number = 0; number < unit_.recipe.compiles.size(); ++number) {
    if (number > 0 && !system::is_present(moved(unit_.recipe.compiles[number].source))) continue;  // added later
    const fs::path object = scratch_.file(core::to_hex(key(variation)) + "-" + std::to_string(number) + ".o");
    Part& part = parts_[{number, key(variation)}];
    if (part.trial.files.empty() || !holds(part.trial)) part = compile_part(number, variation, {"-c", "-o", object});
    if (!part.trial.errors.empty()) return part.trial;
    add_inputs(whole, part.trial.files);
    reports += part.report;
    link.push_back(object);
    if (number == 0) own_object = system::read_file(object);
  }
  const system::Outcome linked = run(own, flags_for(unit_.recipe.link_flags.value_or(Strings{}), variation), link);
  if (linked.status != 0) whole.errors = complaint_of(linked);
  whole.kernels = core::final_kernels(core::parse_report(reports + linked.err + linked.out, true));
  std::erase_if(whole.kernels,
                [&](const core::Kernel& kernel) { return !core::contains(own_object, kernel.symbol + '\0'); });
  return whole;
}

core::Trial Compiler::compile(const Variation& variation) {
  core::Trial trial;
  if (unit_.recipe.link_flags) {
    trial = compile_and_link(variation);
  } else {
    const core::Invocation& own = unit_.recipe.compiles[0];
    const char* const mode = own.family == core::Family::nvhpc ? "-c" : (variation.arch.empty() ? "-fatbin" : "-cubin");
    const Part part = compile_part(0, variation, {mode, "-o", product()});
    const Strings flags = flags_for(own.flags, variation);
    trial = part.trial;
    trial.kernels =
        core::parse_report(part.report, std::ranges::count(flags, "-G") + std::ranges::count(flags, "-rdc=true") > 0)
            .compiled;
  }
  if (!trial.errors.empty()) return {{}, {}, {}, trial.errors};
  std::erase_if(trial.kernels,
                [&](const core::Kernel& kernel) { return !variation.arch.empty() && kernel.arch != variation.arch; });
  std::ranges::stable_sort(trial.kernels, {}, &core::Kernel::arch);
  core::add_launch_bounds(trial.kernels, system::read_file_if_present(product()).value_or(""));
  return trial;
}

core::Digest Compiler::key(const Variation& variation) const {
  Strings words{unit_.measurement.toolchain, variation.arch, core::replace_all(source_, scratch_.root().native(), ""),
                core::join(variation.flags, "\n"),
                unit_.recipe.link_flags ? "link " + core::join(*unit_.recipe.link_flags, "\n") : ""};
  for (const core::Invocation& invocation : unit_.recipe.compiles) {
    const system::FileStamp stamp = system::stamp_of(invocation.compiler.c_str()).value_or(system::FileStamp{});
    words.insert(words.end(), {invocation.compiler, std::to_string(stamp.changed_at), invocation.source,
                               core::join(invocation.flags, "\n"), core::join(invocation.environment, "\n")});
  }
  return core::TextList(std::move(words)).digest();
}

}  // namespace regblame::replay
