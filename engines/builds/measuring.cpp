#include "engines/builds/measuring.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <mutex>

#include "output/format/progress.hpp"
#include "replay/record.hpp"
#include "system/workers.hpp"

namespace regblame::engines {
namespace {

struct TreeWork {
  Measuring* wanted = nullptr;
  std::vector<const KeyedGroup*> to_compile{};
  std::map<const TreeCommand*, std::string> errors{};  ///< of each command that has run; empty if it went well

  const ConfiguredTree& tree() const { return wanted->keys->tree(); }
};

struct PlannedRun {
  TreeWork* work = nullptr;
  const TreeCommand* command = nullptr;
  const KeyedGroup* link_of = nullptr;
};

std::string error_of(const system::Outcome& outcome) {
  return outcome.status == 0 ? "" : replay::first_error(outcome.err + outcome.out);
}

class GroupMeasurer {
 public:
  GroupMeasurer(Session& session, std::size_t jobs) : session_(session), jobs_(jobs) {}

  std::size_t run(const std::vector<Measuring*>& trees) {
    std::vector<TreeWork> all;
    bool links = false;
    for (Measuring* wanted : trees) {
      TreeWork& work = all.emplace_back(TreeWork{wanted});
      take_from_record(work);
      ask_build_tool(work);
      links =
          links || std::ranges::any_of(work.to_compile, [](const KeyedGroup* group) { return group->link != nullptr; });
    }
    // A link knows its objects by their content, and two trees can make equal ones from different files.
    for (std::size_t first = 0; first < all.size(); first += links ? 1 : all.size())
      compile(std::span(all).subspan(first, links ? 1 : all.size()));
    for (TreeWork& work : all) collect(work);
    return compiles_;
  }

 private:
  void take_from_record(TreeWork& work) {
    protocol::FindCompiles question{work.tree().build().scope()};
    std::vector<const KeyedGroup*> asked;
    for (const KeyedGroup& group : work.wanted->groups) {
      if (group.plan) question.groups.push_back(*group.plan);
      (group.plan ? asked : work.to_compile).push_back(&group);
    }
    if (asked.empty()) return;
    std::vector<std::vector<Record>> found = session_.ask(question);
    for (std::size_t at = 0; at < asked.size(); ++at) {
      if (found[at].empty()) work.to_compile.push_back(asked[at]);
      std::ranges::move(found[at], std::back_inserter(work.wanted->records));
    }
  }

  /// A group with no key is left to the build tool. What that compiles past the launcher is compiled again.
  void ask_build_tool(TreeWork& work) {
    std::map<std::string, std::string> errors;  // by target
    for (const KeyedGroup* group : work.to_compile) {
      for (const TreeCommand* command : group->key ? std::vector<const TreeCommand*>{} : group->compiles) {
        const auto [error, is_new] =
            errors.try_emplace(command->edge.target.empty() ? command->edge.command : command->edge.target);
        if (is_new) error->second = error_of(work.tree().tool().run_edge(command->edge));
        if (!error->second.empty()) work.errors[command] = error->second;
      }
    }
    if (errors.empty()) return;
    std::set<std::string> outputs;
    for (const Record& record : session_.ask(protocol::ListCompiles{work.tree().build().scope()}))
      outputs.emplace(file_name(record.measurement.output));
    for (const KeyedGroup* group : work.to_compile) {
      for (const TreeCommand* command : group->key ? std::vector<const TreeCommand*>{} : group->compiles) {
        const bool was_seen = outputs.contains(command->edge.output.filename());
        if (was_seen && work.errors.try_emplace(command).second) ++compiles_;
      }
    }
  }

  void compile(std::span<TreeWork> works) {
    std::vector<PlannedRun> first;
    std::vector<PlannedRun> compiles;
    std::vector<PlannedRun> links;
    for (TreeWork& work : works) {
      const auto plan = [&](std::vector<PlannedRun>& stage, const std::vector<const TreeCommand*>& commands) {
        for (const TreeCommand* command : commands) {
          if (work.errors.try_emplace(command).second) stage.push_back({&work, command});
        }
      };
      for (const KeyedGroup* group : work.to_compile) plan(first, group->prerequisites);
      for (const KeyedGroup* group : work.to_compile) {
        plan(compiles, group->compiles);
        if (group->link != nullptr) links.push_back({&work, group->link, group});
      }
    }
    done_ = 0;
    total_ = first.size() + compiles.size() + links.size();
    compiles_ += first.size() + compiles.size();
    run_stage(first, 1);
    run_stage(compiles, jobs_);
    run_stage(links, jobs_);
  }

  void run_stage(const std::vector<PlannedRun>& runs, std::size_t jobs) {
    system::run_jobs(runs.size(), jobs, [&](std::size_t number) {
      const PlannedRun& run = runs[number];
      const ConfiguredTree& tree = run.work->tree();
      const system::Outcome outcome = run.link_of != nullptr ? tree.link(*run.link_of) : tree.compile(*run.command);
      const Strings& sources = run.command->parsed.sources;
      const std::string what =
          tree.name_of(sources.empty() ? run.command->edge.output
                                       : fs::path(tree.original_of(*run.command, sources.front()).source));
      const std::scoped_lock lock(mutex_);
      run.work->errors[run.command] = replace_all(error_of(outcome), tree.build().root().string() + "/", "");
      progress_.show(++done_, total_, what + " in " + tree.build().name());
    });
  }

  static std::string error_in(const KeyedGroup& group, TreeWork& work) {
    for (const auto* commands : {&group.prerequisites, &group.compiles}) {
      for (const TreeCommand* command : *commands) {
        if (!work.errors[command].empty()) return "it does not compile: " + work.errors[command];
      }
    }
    return {};
  }

  void collect(TreeWork& work) {
    if (work.to_compile.empty()) return;
    std::multimap<std::string, Record> made;
    for (Record& record : session_.ask(protocol::ListCompiles{work.tree().build().scope()}))
      made.emplace(record.measurement.source, std::move(record));
    std::set<std::string> sources;
    for (const KeyedGroup* group : work.to_compile) {
      const std::string error = error_in(*group, work);
      for (const std::string& source : group->sources) {
        if (error.empty() && made.contains(source)) {
          sources.insert(source);
        } else {
          work.wanted->failures.push_back(
              {source, error.empty() ? "its compile did not go through regblame" : error, UnknownKind::not_reported});
        }
      }
    }
    for (auto& [source, record] : made) {
      if (sources.contains(source)) work.wanted->records.push_back(std::move(record));
    }
  }

  Session& session_;
  std::size_t jobs_;
  std::mutex mutex_;
  output::Progress progress_;
  std::size_t compiles_ = 0;
  std::size_t done_ = 0;
  std::size_t total_ = 0;
};

}  // namespace

std::size_t measure_groups(Session& session, const std::vector<Measuring*>& trees, std::size_t jobs) {
  return GroupMeasurer(session, jobs).run(trees);
}

Manifest manifest_of(const Measuring& measured) {
  Manifest manifest = analysis::manifest_of(measured.records);
  manifest.unmeasured.insert(manifest.unmeasured.begin(), measured.failures.begin(), measured.failures.end());
  return manifest;
}

std::unique_ptr<ConfiguredTree> configure(const ScratchBuild& build, const std::string& command) {
  const system::Outcome outcome = build.run(command, Links::without);
  if (std::unique_ptr<ConfiguredTree> tree = ConfiguredTree::in(build)) return tree;
  throw failure_with_output(
      fmt::format(
          "the command leaves no CMake or Meson tree in the scratch checkout of {}, for Ninja or make; give it a "
          "relative build directory, or use --command for another build system",
          build.name()),
      outcome);
}

}  // namespace regblame::engines
