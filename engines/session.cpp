#include "engines/session.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "analysis/names/name.hpp"
#include "engines/builds/build_trees.hpp"
#include "model/target.hpp"
#include "output/format/terminal.hpp"
#include "output/text/wording.hpp"
#include "system/checkout.hpp"
#include "targets/registry.hpp"

namespace regblame::engines {

const char* const how_to_begin =
    "nothing is recorded for this project yet. Build it once through regblame:\n"
    "  cmake -B build -DCMAKE_CUDA_COMPILER_LAUNCHER=regblame-launch && cmake --build build --clean-first\n"
    "  make -B NVCC='regblame-launch nvcc'\n"
    "or measure a build tree that you have: regblame scan BUILD_DIR";

Session::Session(SessionOptions options, protocol::Project project)
    : options_(std::move(options)),
      project_(std::move(project)),
      git_(project_.root),
      client_(project_.database, !project_.is_temporary) {
  if (options_.source.starts_with('/'))
    options_.source = system::path_within(system::real_path(options_.source).native(), project_.root.native())
                          .value_or(options_.source);
}

bool Session::has_git() const {
  return system::checkout_around(project_.root) && git_.is_installed();
}

const system::Git& Session::git() const {
  if (!system::checkout_around(project_.root))
    throw std::runtime_error(project_.root.string() +
                             " is not in a git repository; only 'show' and budgets work without one");
  return git_;
}

std::string Session::head() const {
  return has_git() ? git_.find_commit("HEAD").value_or("") : "";
}

std::string Session::commit(const std::string& revision) const {
  return revision.empty() ? "" : git().commit(revision);
}

Range Session::range(const std::string& text) const {
  const std::size_t dots = text.find("..");
  if (dots == std::string::npos) return {"", commit(text)};
  const bool from_merge_base = text.compare(dots, 3, "...") == 0;
  const auto or_head = [](const std::string& side) { return side.empty() ? "HEAD" : side; };
  const std::string from = or_head(text.substr(0, dots));
  const std::string to = or_head(text.substr(dots + (from_merge_base ? 3 : 2)));
  return {from_merge_base ? git().merge_base(from, to) : commit(from), commit(to)};
}

protocol::Scope Session::scope(const std::string& pattern) const {
  return {.root = project_.root.string(),
          .build = options_.build.empty() ? system::variable("REGBLAME_BUILD") : options_.build,
          .arch = targets::canonical_arch(options_.arch),
          .pattern = pattern,
          .source = options_.source};
}

void Session::refresh_build_tree() {
  if (!std::exchange(is_refreshed_, true)) consult_ninja(*this);
}

std::string Session::send(const protocol::Question& question) {
  const protocol::Query query{.question = protocol::encode(question), .environment = system::current_environment()};
  protocol::Answer answer = std::get<protocol::Answer>(client_.ask(query));
  if (answer.damaged_rows > 0 && !std::exchange(has_told_of_damage_, true)) {
    output::note(
        fmt::format("left out {} of the database, with the result of a bisect, a run or a clean build; 'regblame gc' "
                    "removes such rows",
                    count_of(answer.damaged_rows, "damaged row")));
  }
  return std::move(answer.body);
}

const analysis::Budget& Session::budget() {
  if (budget_) return *budget_;
  const auto text_of = [&](const char* name, std::size_t limit) {
    return system::read_file_if_present(project_.root / name, limit).value_or("");
  };
  analysis::Config config =
      analysis::with_variables(analysis::parse_config(text_of(analysis::config_name, analysis::largest_config)),
                               system::variable("REGBLAME_MAX_REGISTERS"), system::variable("REGBLAME_BUDGET"));
  return budget_.emplace(analysis::Budget{
      std::move(config), analysis::parse_lock(text_of(analysis::lock_name, analysis::largest_lock)),
      [root = project_.root](const std::string& path) { return system::read_regular_file(root / path); }});
}

analysis::BlockSize Session::block_size(const Kernel& kernel, const Kernel* before) {
  return analysis::worst_of(analysis::block_sizes_for(kernel, budget().config, options_.launch), kernel, before);
}

output::BlockSizes Session::block_sizes() {
  return [this](const Kernel& kernel, const Kernel* before) { return block_size(kernel, before); };
}

void Session::require_history(const std::string& build) {
  if (build.empty()) throw std::runtime_error(how_to_begin);
}

void Session::fail_unreplayable(const std::string& pattern) {
  if (ask(protocol::Show{scope(pattern)}).kernels.empty()) fail_unmatched(pattern);
  throw std::runtime_error(fmt::format(
      "no command for '{}' was recorded on this machine, so it cannot be recompiled; build it here once", pattern));
}

void Session::require_source(const std::string& commit) {
  if (options_.source.empty()) return;
  protocol::Scope everything = scope();
  everything.source.clear();
  analysis::Snapshot snapshot = ask(protocol::Show{everything, commit});
  for (const Unknown& unit : snapshot.unmeasured) snapshot.sources.push_back(unit.source);
  const auto matches = [&](const std::string& source) { return source_matches(options_.source, source); };
  if (snapshot.build.empty() || std::ranges::any_of(snapshot.sources, matches)) return;
  throw std::runtime_error(fmt::format("no source in build '{}' matches '{}'{}", snapshot.build, options_.source,
                                       output::nearest_names(options_.source, snapshot.sources)));
}

std::string Session::why_unmatched(const std::string& pattern, const std::string& commit) {
  protocol::Scope everything = scope();
  everything.arch.clear();
  everything.source.clear();
  const auto snapshot = ask(protocol::Show{everything, commit});
  require_history(snapshot.build);
  std::string message =
      fmt::format("no kernel in build '{}' matches '{}'", snapshot.build, pattern.empty() ? "*" : pattern);
  const analysis::Pattern wanted(pattern);
  Strings names;
  for (const Kernel& kernel : snapshot.kernels) {
    names.push_back(analysis::parse_name(kernel.symbol).leaf);
    if (!wanted.matches(kernel.symbol)) continue;
    if (!source_matches(options_.source, kernel.source))
      return fmt::format("{} in '{}'; it is in {}", message, options_.source, kernel.source);
    if (!options_.arch.empty()) return fmt::format("{} on {}; it is built for {}", message, options_.arch, kernel.arch);
  }
  message += output::nearest_names(pattern, names);
  if (!snapshot.unmeasured.empty())
    message += fmt::format("\n  {} is not measured: {}", snapshot.unmeasured[0].source, snapshot.unmeasured[0].reason);
  return message;
}

void Session::fail_unmatched(const std::string& pattern) {
  throw std::runtime_error(why_unmatched(pattern));
}

}  // namespace regblame::engines
