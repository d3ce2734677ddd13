#include "replay/compiler.hpp"

#include <algorithm>
#include <utility>

#include "model/suffixes.hpp"
#include "replay/tools.hpp"
#include "toolchains/stopped.hpp"

namespace regblame::replay {
namespace {

using system::path_within;

/// What two flags have in common if the later is meant to replace the earlier.
std::string option_name(const std::string& flag) {
  if (flag.starts_with("-O")) return "-O";
  if (flag.starts_with("-X") || contains(flag, " ") || flag.starts_with("-I") || flag.starts_with("-i")) return flag;
  if (flag.starts_with("-U")) return "-D" + flag.substr(2);
  return flag.substr(0, flag.find('='));
}

std::string complaint_of(const system::Outcome& outcome, const toolchains::Toolchain& toolchain) {
  const std::string text = toolchain.without_report(outcome.err + outcome.out, {});
  return trim(text).empty() ? "the compiler exited with status " + std::to_string(outcome.status) : text;
}

/// As "a.cu:3:" and "a.cu(3)" do.
bool names_a_source_line(const std::string& errors) {
  return std::ranges::any_of(code_suffixes, [&](const CodeSuffix& row) {
    return contains(errors, std::string(row.suffix) + ":") || contains(errors, std::string(row.suffix) + "(");
  });
}

}  // namespace

bool misses_a_file(const std::string& errors) {
  const std::string text = lowercase(errors);
  return contains(text, "no such file") || contains(text, "not found") || contains(text, "cannot open") ||
         contains(text, "unable to open");
}

Compiler::Compiler(const ReplayableUnit& unit, Scratch& scratch) : unit_(unit), scratch_(scratch) {
  scratch_.narrow_to(unit_.measurement.inputs.items());
  mirror_aliases();
}

/// Each alias gets a twin that leads into the scratch checkout.
void Compiler::mirror_aliases() const {
  const std::string mirror = scratch_.file("mirror");
  for (const Invocation& invocation : unit_.recipe.compiles) {
    for (const DirectoryAlias& alias : invocation.aliases) {
      const fs::path link = mirror + alias.alias;
      if (!path_within(system::real_path(link.parent_path()).native(), system::real_path(mirror).native())) continue;
      fs::create_directories(link.parent_path());
      if (!system::own_stamp_of(link.c_str())) fs::create_symlink(scratch_.root() / alias.directory, link);
    }
  }
}

/// For an include directory that an alias lies in, or that lies in one: the same flag for its twin.
std::optional<std::string> Compiler::mirrored(const std::string& flag) const {
  const std::size_t start = flag.find('/');
  if (start == std::string::npos ||
      !(flag.starts_with("-I") || flag.starts_with("-isystem") || flag.starts_with("-iquote")))
    return std::nullopt;
  const std::string directory = flag.substr(start);
  for (const Invocation& invocation : unit_.recipe.compiles) {
    for (const DirectoryAlias& alias : invocation.aliases) {
      if (path_within(alias.alias, directory) || path_within(directory, alias.alias))
        return flag.substr(0, start) + scratch_.file("mirror").string() + directory;
    }
  }
  return std::nullopt;
}

std::string Compiler::moved(const std::string& text) const {
  const Directories& directories = unit_.recipe.directories;
  const bool own_toolkit = path_within(directories.toolkit, directories.root) && contains(text, directories.toolkit);
  return own_toolkit || text.starts_with("-ccbin=")
             ? text
             : replace_directory(text, directories.root, scratch_.root().native());
}

void Compiler::prepare(const Version& version, const std::string& former_source) {
  version_ = version;
  former_source_ = former_source;
  scratch_.show(version);
  contents_.clear();
  built_prerequisites_.clear();
  fs::remove_all(scratch_.file("work"));
  source_ = moved(own().source);
  for (const std::string& entry : unit_.measurement.generated.items()) {
    const std::string path(generated_path(entry));
    if (path.starts_with('/') || path.starts_with("../") || system::is_present(scratch_.root() / path)) continue;
    // A unity file includes its sources by their full paths.
    if (const auto text = system::read_file_if_present(scratch_.project_root() / path)) {
      scratch_.add_generated(path, replace_all(*text, "#include \"" + unit_.recipe.directories.root + "/",
                                               "#include \"" + scratch_.root().string() + "/"));
    }
  }
  if (!former_source.empty() && !system::is_present(source_)) source_ = scratch_.root() / former_source;
}

Strings Compiler::flags_for(const Strings& recorded, const Variation& variation) const {
  Strings flags;
  for (const std::string& flag :
       variation.arch.empty() ? recorded : toolchain().for_architecture(recorded, variation.arch)) {
    const auto replaces = [&](const std::string& added) {
      return !toolchain().adds_up(added) && option_name(added) == option_name(flag);
    };
    if (std::ranges::any_of(variation.flags, replaces)) continue;
    if (const auto twin = mirrored(flag)) flags.push_back(*twin);
    flags.push_back(moved(flag));
  }
  for (const std::string& flag : variation.flags) flags.push_back(moved(flag));
  return flags;
}

system::Outcome Compiler::run(const Invocation& invocation, const Strings& arguments, const fs::path& directory,
                              bool is_cached) const {
  system::Command command{
      .arguments = {invocation.compiler}, .directory = directory, .environment = system::current_environment()};
  toolchains::append(command.arguments, arguments);
  if (is_cached) {
    // A cache knows a compile again only if no path in it names this run's scratch directory.
    const fs::path top = system::real_path(scratch_.file("tree")).parent_path();
    const std::string from_here = top.lexically_relative(directory);
    for (std::string& word : command.arguments) word = replace_directory(word, top.native(), from_here);
    command.arguments.insert(command.arguments.begin(), invocation.cache);
    (*command.environment)["CCACHE_NOHASHDIR"] = "1";
  }
  fs::create_directories(directory);
  system::Environment& environment = *command.environment;
  for (const std::string& name : toolchain().traits().flag_variables) environment.erase(name);
  for (const std::string& name : toolchains::shaping_variables()) {
    if (name != "PATH" && name != "LD_LIBRARY_PATH") environment.erase(name);
  }
  for (const std::string& entry : invocation.environment) {
    const std::string name = entry.substr(0, entry.find('='));
    const std::string value = entry.substr(name.size() + 1);
    const bool holds_directories = name == "CPATH" || name.ends_with("INCLUDE_PATH") || name == "SPACK_INCLUDE_DIRS";
    Strings directories = split(value, ":");
    std::ranges::transform(directories, directories.begin(), [&](const std::string& path) { return moved(path); });
    environment[name] = holds_directories ? join(directories, ":") : value;
  }
  environment["REGBLAME_DISABLE"] = "1";
  // nvcc leaves a file behind when it keeps its intermediate ones. A cache's server must not inherit this directory.
  if (version_.is_reduced && invocation.cache.empty()) environment["TMPDIR"] = scratch_.file("");
  system::Outcome outcome = system::run(command);
  const bool stopped = outcome.status != 0 && (toolchains::was_stopped(outcome.status, outcome.err) ||
                                               toolchains::lacked_space_or_memory(outcome.err));
  if (stopped || outcome.signal != 0 || outcome.status == 127)
    throw std::runtime_error("the compiler did not run to its end: " + complaint_of(outcome, toolchain()));
  return outcome;
}

std::string Compiler::directory_for(const Invocation& invocation) const {
  std::string directory = moved(invocation.directory);
  if (!path_within(directory, scratch_.root().native())) return scratch_.file("elsewhere");
  return directory;
}

/// What prerequisites leave behind is looked for first in the directory that a compile runs in.
system::Outcome Compiler::run_step(const Invocation& invocation, toolchains::Step step, bool has_prerequisites) const {
  step.work_directory = scratch_.file("work");
  fs::create_directories(step.work_directory);
  std::string directory = directory_for(invocation);
  if (has_prerequisites) step.usual_directory = std::exchange(directory, step.work_directory);
  return run(invocation, toolchains::toolchain_named(invocation.toolchain).arguments_for(step), directory,
             uses_cache_ && !has_prerequisites && !invocation.cache.empty() && step.goal == toolchains::Goal::object);
}

toolchains::Workbench Compiler::workbench(const Variation& variation) {
  const auto compile = [this, variation](const Strings& ending) {
    Strings arguments = flags_for(own().flags, variation);
    toolchains::append(arguments, ending);
    arguments.push_back(source_);
    return run(own(), arguments, directory_for(own()));
  };
  return {.compile = compile,
          .find_tool = [this](const std::string& tool) { return find_tool(tool, own().compiler); },
          .directory = scratch_.file("")};
}

Digest Compiler::content_of(const std::string& file) {
  const auto [entry, is_new] = contents_.try_emplace(file);
  if (is_new && !fs::is_directory(scratch_.root() / file)) {
    // A generated file may name the scratch directory, which is another in each run.
    const auto text =
        system::read_file_if_present((scratch_.is_generated(file) ? scratch_.project_root() : scratch_.root()) / file);
    if (text) entry->second = digest_of(toolchains::lasting_content(file, *text));
  }
  return entry->second;
}

bool Compiler::holds(const Trial& trial) {
  const analysis::FileNames names(trial.header_names.begin(), trial.header_names.end());
  if (analysis::digest_of_namesakes(names, scratch_.paths_by_name()) != trial.namesakes) return false;
  return std::ranges::equal(trial.files, trial.contents, [&](const std::string& file, const Digest& content) {
    return content_of(file) == content;
  });
}

void Compiler::add_inputs(Trial& trial, const Strings& files) {
  const Directories& directories = unit_.recipe.directories;
  const bool toolkit_is_conda = system::is_present(directories.toolkit + "/conda-meta");
  std::set<std::string> names(trial.files.begin(), trial.files.end());
  for (const std::string& spelt : files) {
    const std::string path = system::real_path(scratch_.root() / spelt).string();
    const auto inside = path_within(path, scratch_.root().native());
    if (!inside && is_system_directory(fs::path(path).parent_path(), directories, toolkit_is_conda)) continue;
    if (!inside && path_within(path, directories.root) && system::is_present(path) &&
        !path_within(path, directories.toolkit))
      trial.errors = "it reads " + path + " by that full path, so an older version cannot be put in its place";
    if (system::is_present(path)) names.insert(inside.value_or(path));  // a #line may name any file
  }
  trial.files.assign(names.begin(), names.end());
  trial.contents.clear();
  analysis::FileNames asked_for;
  for (const std::string& file : trial.files) {
    trial.contents.push_back(content_of(file));
    asked_for.emplace(file_name(file));
    if (!file.starts_with('/'))
      asked_for.merge(analysis::header_names_in(system::read_regular_file(scratch_.root() / file).value_or("")).all);
  }
  trial.header_names.assign(asked_for.begin(), asked_for.end());
  trial.namesakes = analysis::digest_of_namesakes(asked_for, scratch_.paths_by_name());
}

std::optional<toolchains::SourceInputs> Compiler::read_inputs(const Invocation& invocation,
                                                              const toolchains::Step& step) const {
  toolchains::Search search{
      .directory = moved(invocation.directory), .directories = unit_.recipe.directories, .has_build_products = false};
  search.directories.root = scratch_.root();
  search.flags_of = [this](const std::string& source) -> std::optional<Strings> {
    for (const Invocation& known : unit_.input_compiles) {
      if (moved(known.source) == source) return flags_for(known.flags, {});
    }
    return std::nullopt;
  };
  for (const std::string& entry : unit_.measurement.generated.items())
    search.likely_sources.push_back(scratch_.root() / generated_path(entry));
  for (const std::string& path : unit_.measurement.inputs.items())
    search.likely_sources.push_back(scratch_.root() / path);
  const toolchains::Toolchain& family = toolchains::toolchain_named(invocation.toolchain);
  return family.read_inputs(meaning_of(family, step.flags, step.sources.at(0)), step.sources.at(0), search);
}

/// Each with its own recorded command if it has one, else with that of the unit. Returns the first that fails.
std::optional<system::Outcome> Compiler::build_prerequisites(const Invocation& invocation, const Strings& sources,
                                                             const Variation& variation) {
  for (const std::string& source : sources) {
    if (std::exchange(built_prerequisites_[source], key(variation)) == key(variation)) continue;
    const auto recorded =
        std::ranges::find(unit_.input_compiles, source, [&](const Invocation& known) { return moved(known.source); });
    const Invocation& used = recorded == unit_.input_compiles.end() ? invocation : *recorded;
    system::Outcome outcome = run_step(
        used,
        {.flags = flags_for(used.flags, variation), .sources = {source}, .output = scratch_.file("prerequisite.o")},
        true);
    if (outcome.status == 0) continue;
    built_prerequisites_.erase(source);
    return outcome;
  }
  return std::nullopt;
}

/// One that is not as in the working tree, from which the generated files were made. Empty if there is none.
std::string Compiler::input_of_another_version() const {
  for (const std::string& path : unit_.measurement.inputs.items()) {
    if (system::read_regular_file(scratch_.root() / path) != system::read_regular_file(scratch_.project_root() / path))
      return path;
  }
  return {};
}

std::vector<KernelCode> Compiler::code_in(const std::string& assembly) const {
  const std::string root = scratch_.root();
  return toolchain().target().read_assembly(assembly, [&](const std::string& spelt) {
    return path_within(system::real_path(fs::path(directory_for(own())) / spelt).native(), root);
  });
}

Compiler::Part Compiler::compile_part(std::size_t number, const Variation& variation, toolchains::Step step) {
  const Invocation& invocation = unit_.recipe.compiles.at(number);
  const toolchains::Toolchain& family = toolchains::toolchain_named(invocation.toolchain);
  step.flags = flags_for(invocation.flags, variation);
  step.sources = {number == 0 ? source_ : moved(invocation.source)};
  step.with_report = !variation.as_assembly;
  step.with_lines = version_.is_reduced && !variation.as_assembly;
  if (version_.is_reduced) step.flags.emplace_back("-w");  // a reduced source leaves things unused
  const toolchains::CompileCommand command = meaning_of(family, step.flags, step.sources.front());
  const std::optional<toolchains::SourceInputs> inputs = read_inputs(invocation, step);
  if (family.can_list_inputs(command)) step.depfile = scratch_.file("headers.d");
  fs::remove(scratch_.file("headers.d"));

  const bool is_generated = inputs && !inputs->generated_copy.empty();
  if (const std::string other = is_generated ? input_of_another_version() : ""; !other.empty()) {
    return {.trial = {.errors = "error: " + other +
                                " differs, and only the build can make the compiler's source from a template; "
                                "'regblame backfill --command BUILD' measures other commits"},
            .report = {}};
  }
  const Strings prerequisites = inputs ? inputs->prerequisites : Strings{};
  const std::optional<system::Outcome> failure = build_prerequisites(invocation, prerequisites, variation);
  const system::Outcome outcome = failure ? *failure : run_step(invocation, step, inputs.has_value());
  Part part{.trial = {}, .report = outcome.err + outcome.out};
  if (outcome.status != 0) {
    part.trial.errors = replace_all(complaint_of(outcome, family), scratch_.root().string() + "/", "");
    if (!names_a_source_line(part.trial.errors)) part.trial.errors += std::string("\n") + advice_on_variables;
    return part;
  }
  Strings files;
  if (inputs) {
    files = inputs->files;
    if (is_generated) toolchains::append(files, unit_.measurement.inputs.items());
  } else if (!step.depfile.empty()) {
    files = toolchains::parse_depfile(system::read_file_if_present(step.depfile).value_or(""));
    for (std::string& file : files) file = fs::path(directory_for(invocation)) / file;
  } else {
    const toolchains::Step listing{.goal = toolchains::Goal::header_list, .flags = step.flags, .sources = step.sources};
    files = toolchains::parse_header_list(run_step(invocation, listing, false).out, step.sources.front());
  }
  if (files.empty()) files = unit_.measurement.inputs.items();
  add_inputs(part.trial, files);

  if (step.goal == toolchains::Goal::assembly)
    part.trial.code = code_in(system::read_regular_file(step.output).value_or(""));
  if (step.with_lines) part.trial.code = code_in(family.kept_assembly(scratch_.file("work")));
  return part;
}

Trial Compiler::compile_and_link(const Variation& variation) {
  if (!objects_) objects_.emplace("objects-", scratch_.directory());
  Trial whole;
  std::string reports;
  Strings files;
  std::map<std::size_t, fs::path> objects;  // by the number of their compile
  toolchains::Step link{.goal = toolchains::Goal::device_link,
                        .flags = flags_for(unit_.recipe.link_flags.value_or(Strings{}), variation),
                        .output = product(),
                        .with_report = true};
  for (std::size_t number = 0; number < unit_.recipe.compiles.size(); ++number) {
    if (number > 0 && !system::is_present(moved(unit_.recipe.compiles[number].source))) continue;  // added later
    const fs::path object = objects_->path() / (to_hex(key(variation)) + "-" + std::to_string(number) + ".o");
    Part& part = parts_[{number, key(variation)}];
    if (part.trial.files.empty() || !holds(part.trial))
      part = compile_part(number, variation, {.goal = toolchains::Goal::object, .output = object});
    if (!part.trial.errors.empty()) return part.trial;
    toolchains::append(files, part.trial.files);

    reports += part.report;
    link.objects.push_back(object);
    objects[number] = object;
  }
  add_inputs(whole, files);
  toolchains::CompileCommand relocatable;
  relocatable.relocatable = true;
  const system::Outcome linked = run_step(own(), link, false);
  const Target& target = toolchain().target();
  const Report report = toolchain().read_report(reports + linked.err + linked.out, product(), relocatable);
  // A host link that follows may fail for want of the rest of the program. The metrics have been given by then.
  // So they have where a function outgrew its caller's register cap.
  const bool has_metrics =
      !report.linked.empty() && (report.link_error.empty() || target.is_over_cap(report.link_error));
  if (linked.status != 0 && !has_metrics) whole.errors = complaint_of(linked, toolchain());
  const Kernels kernels = target.final_kernels(report);
  whole.kernels = kernels_in(objects.at(0), kernels);
  if (!variation.with_linked_units) return whole;
  whole.linked.resize(unit_.recipe.compiles.size());
  for (const auto& [number, object] : objects) {
    whole.linked[number] = kernels_in(object, kernels);
    add_what_the_binary_says(whole.linked[number]);
  }
  return whole;
}

Kernels Compiler::kernels_in(const fs::path& object, Kernels linked) {
  const std::string bytes = system::read_file(object);
  std::erase_if(linked, [&](const Kernel& kernel) { return !contains(bytes, kernel.symbol + '\0'); });
  return linked;
}

void Compiler::add_what_the_binary_says(Kernels& kernels) const {
  std::ranges::stable_sort(kernels, {}, &Kernel::arch);
  toolchain().target().read_binary(kernels, system::read_file_if_present(product()).value_or(""));
}

Trial Compiler::compile(const Variation& variation) {
  uses_cache_ = variation.uses_compiler_cache && !own().cache.empty() && system::is_present(own().cache);
  Trial trial = compile_shown(variation);
  if (!misses_a_file(trial.errors) || !scratch_.widen()) return trial;
  prepare(Version(version_), std::string(former_source_));
  return compile_shown(variation);
}

Trial Compiler::compile_shown(const Variation& variation) {
  fs::remove(product());
  if (variation.as_assembly)
    return compile_part(0, variation, {.goal = toolchains::Goal::assembly, .output = product()}).trial;
  Trial trial;
  if (unit_.recipe.link_flags) {
    trial = compile_and_link(variation);
  } else {
    // The caches take only whole objects.
    const Part part = compile_part(0, variation,
                                   {.goal = uses_cache_ ? toolchains::Goal::object : toolchains::Goal::device_code,
                                    .output = product(),
                                    .is_for_one_architecture = !variation.arch.empty()});
    trial = part.trial;
    const Report report = toolchain().read_report(
        part.report, product(), meaning_of(toolchain(), flags_for(own().flags, variation), own().source));
    trial.kernels = report.compiled;
    if (trial.errors.empty()) trial.errors = report.problem;
  }
  if (!trial.errors.empty()) return {.errors = trial.errors};
  std::erase_if(trial.kernels,
                [&](const Kernel& kernel) { return !variation.arch.empty() && kernel.arch != variation.arch; });
  add_what_the_binary_says(trial.kernels);
  return trial;
}

Digest Compiler::key(const Variation& variation) const {
  Strings words{"version 4",  // of what a trial holds

                unit_.measurement.toolchain,
                variation.arch,
                replace_all(source_, scratch_.root().native(), ""),
                join(variation.flags, "\n"),
                unit_.recipe.link_flags ? "link " + join(*unit_.recipe.link_flags, "\n") : ""};
  if (version_.is_reduced) words.emplace_back("reduced");
  if (variation.with_linked_units) words.emplace_back("linked units");
  if (variation.as_assembly) words.emplace_back("assembly");
  for (const Invocation& invocation : unit_.recipe.compiles) {
    const system::FileStamp stamp = system::stamp_of(invocation.compiler.c_str()).value_or(system::FileStamp{});
    words.insert(words.end(), {invocation.compiler, std::to_string(stamp.changed_at), invocation.source,
                               join(invocation.flags, "\n"), join(invocation.environment, "\n")});
  }
  for (const Invocation& invocation : unit_.input_compiles) words.push_back(join(invocation.flags, "\n"));
  return TextList(std::move(words)).digest();
}

Digest Compiler::version_key(const Variation& variation) {
  Digest sum = digest_of(to_hex(key(variation)) + version_.commit);
  for (const auto& [path, text] : version_.overlay) sum += file_digest(path, text ? "=" + *text : "gone");
  for (const std::string& entry : unit_.measurement.generated.items()) {
    const std::string path(generated_path(entry));
    sum += file_digest(path, to_hex(content_of(path)));
  }
  return sum;
}

}  // namespace regblame::replay
