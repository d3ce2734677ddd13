#include "engines/builds/group_keys.hpp"

#include <algorithm>
#include <mutex>

#include "analysis/source/shadowing.hpp"
#include "output/format/progress.hpp"
#include "system/checkout.hpp"
#include "system/workers.hpp"
#include "toolchains/recognition.hpp"
#include "toolchains/registry.hpp"

namespace regblame::engines {
namespace {

/// False where the shell or an earlier program has a say in the compile, or it also links what the build makes.
bool can_run_alone(const TreeCommand& command) {
  const auto is_expanded = [](const std::string& word) { return word.find_first_of("$`*") != std::string::npos; };
  const bool links_libraries = links_device_code(command.parsed) &&
                               !(command.parsed.objects.empty() && command.parsed.library_directories.empty());
  return command.complete && !command.follows_other_work && std::ranges::none_of(command.words, is_expanded) &&
         !links_libraries;
}

std::string toolchain_version(const TreeCommand& command) {
  return version_of(*command.toolchain, command.compiler, toolchains::local_machine(command.edge.directory));
}

Directories directories_of(const TreeCommand& command, const fs::path& root) {
  return {.root = root,
          .build_tree = system::build_of(command.edge.output, root).second,
          .toolkit = command.toolchain->toolkit_of(command.compiler)};
}

}  // namespace

GroupKeys::GroupKeys(const ConfiguredTree& tree, const std::function<bool(const std::string&)>& wanted,
                     const GroupKeys* like, std::size_t jobs)
    : tree_(tree), top_(system::real_path(tree.build().scratch().directory())) {
  std::set<const TreeCommand*> commands;
  Strings targets;
  for (const CompileGroup& group : tree.groups()) {
    if (std::ranges::none_of(group.sources, wanted)) continue;
    groups_.push_back({group});
    for (const TreeCommand* command : group.compiles) {
      if (can_run_alone(*command) && commands.insert(command).second) targets.push_back(command->edge.target);
    }
  }
  if (const system::Outcome made = tree.tool().make_inputs(targets); made.status != 0)
    throw failure_with_output("the generated files of " + tree.build().name() + " cannot be made", made);
  for (const TreeCommand& command : tree.commands()) {
    if (std::ranges::count(command.words, "-E") > 0) continue;
    for (const std::string& source : command.parsed.sources) {
      by_source_.emplace(source, &command);
      const toolchains::SourceInputs original = tree.original_of(command, source);
      toolchains::append(flags_by_source_[original.source] = command.parsed.flags, original.flags);
    }
  }
  paths_by_name_ = replay::paths_below(top_);
  find_inputs({commands.begin(), commands.end()}, like, jobs);
  for (KeyedGroup& group : groups_) add_key(group);
}

std::string GroupKeys::neutral(std::string_view text) const {
  return replace_all(text, top_, "<scratch>");
}

bool GroupKeys::is_ours(const std::string& path) const {
  return system::path_within(path, top_).has_value();
}

const GroupKeys::File& GroupKeys::file(const std::string& path) {
  const auto [entry, is_new] = files_.try_emplace(path);
  const std::optional<std::string> text = is_new ? system::read_regular_file(path) : std::nullopt;
  if (!text) return entry->second;
  analysis::HeaderNames names;
  if (contains(*text, "__has_include")) names = analysis::header_names_in(*text);
  return entry->second = {.content = digest_of(neutral(*text)), .probed = std::move(names.probed)};
}

bool GroupKeys::has_namesakes_of(const GroupKeys& other, const analysis::FileNames& names) const {
  return analysis::digest_of_namesakes(names, paths_by_name_) ==
         analysis::digest_of_namesakes(names, other.paths_by_name_);
}

void GroupKeys::require_outside_files_unchanged() const {
  for (const auto& [path, content] : outside_) {
    if (digest_of(system::read_regular_file(path).value_or("")) == content) continue;
    throw BuildFailure("configuring the base changed " + path + ", which " + tree_.build().name() +
                       " reads; have the command write only to relative paths");
  }
}

std::set<std::string> GroupKeys::files_read() const {
  std::set<std::string> read;
  for (const auto& [path, known] : files_) read.insert(tree_.name_of(system::real_path(path)));
  for (const CompileGroup& group : groups_) read.insert(group.sources.begin(), group.sources.end());
  return read;
}

/// Such as a script that is the host compiler or a launcher, or a stage's own options file.
Strings GroupKeys::files_named_by_flags(const TreeCommand& command) const {
  Strings files;
  Strings words = command.parsed.flags;
  toolchains::append(words, command.launchers);
  words.push_back(command.compiler);
  for (const std::string& word : split(join(words, "\n"), "\n=,@")) {
    const std::string path = (command.edge.directory / word).lexically_normal();
    if (is_ours(path) && system::stamp_of(path.c_str()).value_or(system::FileStamp{}).regular) files.push_back(path);
  }
  return files;
}

Digest GroupKeys::key_of_command(const TreeCommand& command) {
  Strings parts{command.compiler, toolchain_version(command), command.parsed.output_suffix};
  toolchains::append(parts, command.parsed.flags);
  toolchains::append(parts, command.parsed.sources);
  std::ranges::copy_if(command.launchers, std::back_inserter(parts),
                       [](const std::string& word) { return contains(word, "="); });
  for (const std::string& path : files_named_by_flags(command)) parts.push_back(to_hex(file(path).content));
  return digest_of(neutral(TextList(std::move(parts)).packed()));
}

/// A file outside the scratch directory is the same for both sides, if its path is.
Digest GroupKeys::key_of_inputs(const Inputs& inputs) {
  std::string parts;
  for (const toolchains::SourceInputs& source : inputs) {
    parts += neutral(join(source.flags, "\n") + join(source.flags_of_prerequisites, "\n"));
    for (const std::string& path : source.files) {
      parts += '\0' + neutral(path);
      if (!is_ours(path)) {
        if (!outside_.contains(path)) outside_[path] = digest_of(system::read_regular_file(path).value_or(""));
        continue;
      }
      parts += to_hex(file(path).content);
      parts += to_hex(analysis::digest_of_namesakes(file(path).probed, paths_by_name_));
    }
  }
  return digest_of(parts);
}

std::optional<GroupKeys::Inputs> GroupKeys::borrowed_inputs(const TreeCommand& command, const GroupKeys& like) {
  const auto twin = like.by_command_key_.find(key_of_command(command));
  if (twin == like.by_command_key_.end()) return std::nullopt;
  Inputs inputs = *twin->second.first;
  for (toolchains::SourceInputs& source : inputs) {
    if (!source.flags.empty() || !source.prerequisites.empty() || source.is_prerequisite) return std::nullopt;
    source.source = replace_all(source.source, like.top_, top_);
    for (std::string& path : source.files) {
      if (!has_namesakes_of(like, {std::string(file_name(path))})) return std::nullopt;  // it may be hidden here
      path = replace_all(path, like.top_, top_);
    }
  }
  if (key_of_inputs(inputs) != twin->second.second) return std::nullopt;
  return inputs;
}

std::optional<GroupKeys::Inputs> GroupKeys::ask_for_inputs(const TreeCommand& command) const {
  toolchains::Search search{.directory = command.edge.directory,
                            .directories = directories_of(command, tree_.build().root()),
                            .has_build_products = false};
  for (const auto& [source, compile] : by_source_) search.likely_sources.push_back(source);
  search.flags_of = [&](const std::string& source) -> std::optional<Strings> {
    if (!flags_by_source_.contains(source)) return std::nullopt;
    return flags_by_source_.at(source);
  };
  Inputs inputs;
  for (const std::string& source : command.parsed.sources) {
    if (auto read = command.toolchain->read_inputs(command.parsed, source, search)) {
      inputs.push_back(std::move(*read));
      continue;
    }
    const toolchains::Step step{
        .goal = toolchains::Goal::header_list, .flags = command.parsed.flags, .sources = {source}};
    const system::Outcome listed = tree_.ask_compiler(command, command.toolchain->arguments_for(step));
    Strings files = toolchains::parse_header_list(listed.out, source);
    if (listed.status != 0 || files.empty()) return std::nullopt;
    for (std::string& path : files) path = (command.edge.directory / path).string();
    inputs.push_back({.source = source, .files = std::move(files)});
  }
  return inputs;
}

void GroupKeys::refuse_users_files(const TreeCommand& command, const Inputs& inputs) const {
  const fs::path& users = tree_.build().scratch().project_root();
  const std::string toolkit = command.toolchain->toolkit_of(command.compiler);
  std::map<fs::path, fs::path> real_directories;
  for (const toolchains::SourceInputs& source : inputs) {
    for (const fs::path path : source.files) {
      const auto [directory, is_new] = real_directories.try_emplace(path.parent_path());
      if (is_new) directory->second = system::real_path(directory->first);
      const fs::path real = is_ours(path) ? system::real_path(path) : directory->second / path.filename();
      const bool is_toolkits = !toolkit.empty() && system::path_within(real.native(), toolkit);
      if (!is_ours(real) && !is_toolkits && system::belongs_to_checkout(real, users))
        throw BuildFailure(tree_.build().name() +
                           " was not configured by itself: " + analysis::reads_other_checkout(real));
    }
  }
}

void GroupKeys::find_inputs(const std::vector<const TreeCommand*>& commands, const GroupKeys* like, std::size_t jobs) {
  std::vector<const TreeCommand*> to_ask;
  for (const TreeCommand* command : commands) {
    if (auto inputs = like != nullptr ? borrowed_inputs(*command, *like) : std::nullopt) {
      inputs_[command] = std::move(*inputs);
    } else {
      to_ask.push_back(command);
    }
  }
  std::mutex mutex;
  std::size_t done = 0;
  output::Progress progress;
  system::run_jobs(to_ask.size(), jobs, [&](std::size_t number) {
    std::optional<Inputs> inputs = ask_for_inputs(*to_ask[number]);
    if (inputs) refuse_users_files(*to_ask[number], *inputs);
    const std::scoped_lock lock(mutex);
    if (inputs) inputs_[to_ask[number]] = std::move(*inputs);
    progress.show("listing headers in " + tree_.build().name() + ": " + std::to_string(++done) + "/" +
                  std::to_string(to_ask.size()));
  });
  for (const auto& [command, inputs] : inputs_)
    by_command_key_[key_of_command(*command)] = {&inputs, key_of_inputs(inputs)};
}

void GroupKeys::add_compile(KeyedGroup& group, const TreeCommand& command) {
  const Inputs& inputs = inputs_.at(&command);
  Strings parts{to_hex(key_of_command(command)), to_hex(key_of_inputs(inputs))};
  std::set<std::string> read;
  for (const toolchains::SourceInputs& source : inputs) {
    for (const std::string& prerequisite : source.prerequisites) {
      if (!by_source_.contains(prerequisite)) continue;
      group.prerequisites.push_back(by_source_.at(prerequisite));
      parts.push_back(to_hex(file(prerequisite).content));
    }
    for (const std::string& path : source.files) {
      if (!is_ours(path)) continue;
      read.emplace(file_name(path));
      group.probed.insert(file(path).probed.begin(), file(path).probed.end());
    }
    if (!group.plan) continue;
    group.plan->compiles.push_back({.source = source.source,
                                    .flags = toolchains::flags_of_unit(command.parsed, source),
                                    .toolchain = toolchain_version(command),
                                    .directories = directories_of(command, tree_.build().root()),
                                    .files = source.files});
  }
  for (const std::string& source : command.parsed.sources) parts.push_back(to_hex(file(source).content));
  group.key.value() += TextList(std::move(parts)).digest();

  const auto is_unread = [&](const std::string& path) { return !read.contains(std::string(file_name(path))); };
  const auto is_there_unread = [&](const std::string& name) {
    return paths_by_name_.contains(name) && is_unread(name);
  };
  if (std::ranges::any_of(files_named_by_flags(command), is_unread) ||
      std::ranges::any_of(group.probed, is_there_unread))
    group.plan.reset();
}

void GroupKeys::add_key(KeyedGroup& group) {
  const auto is_known = [&](const TreeCommand* command) { return inputs_.contains(command); };
  if (!std::ranges::all_of(group.compiles, is_known) || (group.link != nullptr && !group.link->complete)) return;
  group.key.emplace();
  group.plan.emplace();
  if (group.link != nullptr) {
    group.key = key_of_command(*group.link);
    group.plan->link_flags = group.link->parsed.flags;
    for (const std::string& object : group.link->parsed.objects) {
      if (is_ours(object)) *group.key += file(object).content;  // of one that is checked in
    }
  }
  for (const TreeCommand* command : group.compiles) add_compile(group, *command);
}

}  // namespace regblame::engines
