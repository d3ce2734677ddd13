#include "engines/builds/clean_builds.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "engines/builds/build_environment.hpp"
#include "engines/builds/configured_tree.hpp"
#include "output/format/terminal.hpp"
#include "system/foreground.hpp"
#include "toolchains/recognition.hpp"
#include "toolchains/registry.hpp"

namespace regblame::engines {
namespace {

constexpr const char* executable = " executable";

bool has_its_compiler_still(const Record& record) {
  if (!record.recipe) return true;
  const Invocation& compile = record.recipe->compiles.at(0);
  const toolchains::Toolchain& toolchain = toolchains::toolchain_named(compile.toolchain);
  return version_of(toolchain, compile.compiler, toolchains::local_machine("/")) == record.measurement.toolchain;
}

/// Whether a tree in which these compiles were made lists another that has run.
bool misses_a_compile(const std::vector<Record>& records) {
  const std::string tree = records.empty() || !records[0].recipe ? "" : records[0].recipe->directories.build_tree;
  const auto commands = tree.empty() ? std::nullopt : commands_of_tree(tree);
  return commands && std::ranges::any_of(
                         *commands, [&](const TreeCommand& command) { return ran_past_launcher(command, records); });
}

}  // namespace

CleanBuilds::CleanBuilds(Session& session, std::string command)
    : session_(session),
      command_(std::move(command)),
      environment_(environment_digest(command_, session.project().root)) {}

Digest CleanBuilds::key_of(const replay::Version& version) const {
  const system::Git& git = session_.git();
  std::map<std::string, std::string> files;
  for (system::TreeEntry& entry : git.files(version.commit)) files[std::move(entry.path)] = std::move(entry.id);
  for (const std::string& row : system::split_output(git.output({"ls-tree", "-r", "-z", version.commit}), '\0')) {
    if (row.starts_with("100755")) files[row.substr(row.find('\t') + 1)] += executable;
  }
  Strings changed;
  for (const auto& [path, text] : version.overlay) {
    files.erase(path);
    if (text) changed.push_back(path);
  }
  const std::vector<system::HashedFile> hashed = git.hash_files(changed);
  for (std::size_t at = 0; at < changed.size(); ++at)
    files[changed[at]] = hashed[at].id + (::access((git.root() / changed[at]).c_str(), X_OK) == 0 ? executable : "");
  for (const auto& [path, target] : version.links) files[path] = "link to " + target;
  // Budgets are off in such a build, so an acceptance costs no other.
  files.erase(analysis::config_name);
  files.erase(analysis::lock_name);
  Digest key = digest_of(replace_all(command_, git.root().native(), "."));
  for (const auto& [path, id] : files) key += file_digest(path, id);
  return key;
}

std::vector<analysis::CleanBuildRecords> CleanBuilds::on_record(const replay::Version& version) {
  std::vector<analysis::CleanBuildRecords> builds =
      session_.ask(protocol::FindCleanBuilds{session_.whole_scope(), key_of(version)});
  std::erase_if(builds, [](const analysis::CleanBuildRecords& build) {
    return !std::ranges::all_of(build.records, has_its_compiler_still);
  });
  std::ranges::stable_partition(
      builds, [&](const analysis::CleanBuildRecords& build) { return build.environment == environment_; });
  return builds;
}

void CleanBuilds::keep(const replay::Version& version, protocol::Scope scope, const std::vector<Record>& records) {
  const Manifest manifest = analysis::manifest_of(records);
  const auto is_lasting = [](const Unknown& unit) { return unit.kind == UnknownKind::not_needed; };
  if (records.empty() || !std::ranges::all_of(manifest.unmeasured, is_lasting) || analysis::lacks_a_link(manifest))
    return;
  scope.build = records.front().measurement.build;
  analysis::CleanBuild build{.key = key_of(version), .environment = environment_};
  Kernels with_generated_inputs;
  for (const Record& record : records) {
    if (record.measurement.content == unmatchable) continue;
    build.measurements.push_back(record.measurement.identity);
    if (reads_generated_files(record.measurement))
      std::ranges::copy(record.kernels, std::back_inserter(with_generated_inputs));
  }
  std::ranges::sort(build.measurements);
  std::set<std::pair<Digest, std::string>> seen;
  for (Kernel& kernel : session_.ask(protocol::AddLaunches{scope, "", std::move(with_generated_inputs)})) {
    if (!kernel.in_source.sites.empty() && seen.emplace(kernel.measurement, kernel.symbol).second)
      build.launches.push_back({kernel.measurement, kernel.symbol, std::move(kernel.in_source.sites)});
  }
  try {
    session_.ask(protocol::NoteCleanBuild{scope, std::move(build)});
  } catch (const std::runtime_error& error) {
    output::note(fmt::format("this build is not kept on record: {}", error.what()));
  }
}

std::vector<Record> CleanBuilds::run(const ScratchBuild& build, const replay::Version& version) {
  build.run(command_, Links::with);
  const protocol::ListCompiles question{build.scope()};
  std::vector<Record> records = session_.ask(question);
  if (measure_the_rest(build, records)) records = session_.ask(question);
  std::set<std::string> builds;
  for (const Record& record : records) builds.insert(record.measurement.build);
  if (builds.size() > 1) {
    throw std::runtime_error("the command makes several builds (" + join({builds.begin(), builds.end()}, ", ") +
                             "); check each with a command of its own");
  }
  keep(version, build.scope(), records);
  return records;
}

int CleanBuilds::run_in_place() {
  const protocol::Project& project = session_.project();
  const bool is_fresh =
      session_.git().output({"status", "--porcelain", "--ignored", "--ignore-submodules=none", "."}).empty();
  const replay::Version version{session_.git().commit("HEAD")};
  const std::int64_t start = system::now();
  // A build tree keeps the paths of the links that it finds, so these must outlast this run.
  const system::Environment environment =
      with_links(with_launcher(system::current_environment()), project.database.parent_path() / "links");
  fs::current_path(project.root);
  const int status = system::run_attached({"sh", "-c", command_}, environment).status;
  if (status != 0) return status;
  const std::vector<Record> records = session_.ask(protocol::ListCompiles{session_.whole_scope(), start});
  if (!is_fresh) {
    output::note("the checkout was not fresh, so this does not count as a clean build of HEAD");
  } else if (!misses_a_compile(records)) {
    keep(version, session_.whole_scope(), records);
  }
  return status;
}

}  // namespace regblame::engines
