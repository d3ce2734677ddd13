#pragma once
// A line of commits and the compiles along it, as plain values: no git, no compiler, no database.

#include <algorithm>
#include <deque>

#include "core/history/comparison.hpp"
#include "core/history/lineage.hpp"

namespace regblame::test {

/// Texts by path. A file's text is also its blob id.
using Files = std::map<std::string, std::string>;

/// One compile with one kernel, "k".
struct Compile {
  std::int64_t registers = 0;
  core::Strings flags{};
  std::string source = "a.cu";
  core::Strings headers{};
  Files generated{};
  std::string arch = "sm_80";
  std::string toolchain = "nvcc 13";
  std::string build = "build";
  std::string output = "a.o";
  std::string checkout = "/here";
  bool imported = false;
};

class PlainHistory {
 public:
  /// Changes the working tree. An empty text removes the file.
  void edit(const Files& changes) {
    for (const auto& [path, text] : changes) working_[path] = text;
    std::erase_if(working_, [](const auto& file) { return file.second.empty(); });
  }

  /// Returns the commit's id: "c1", "c2" and so on.
  std::string commit(const Files& changes = {}) {
    edit(changes);
    commits_.push_back(working_);
    return head();
  }

  /// Of the working tree as it is now.
  core::Measurement& compile(const Compile& compile) {
    core::Measurement m;
    m.time = static_cast<std::int64_t>(measurements_.size()) + 1;
    m.build = compile.build;
    m.source = compile.source;
    m.output = compile.output;
    m.flags = core::TextList(compile.flags);
    m.toolchain = compile.toolchain;
    m.head = head();
    m.checkout = compile.imported ? "" : compile.checkout;
    m.imported = compile.imported;
    m.architectures = core::TextList({compile.arch});
    core::Strings inputs = compile.headers;
    inputs.push_back(compile.source);
    std::ranges::sort(inputs);
    for (const std::string& path : inputs) m.content += core::file_digest(path, working_.at(path));
    m.inputs = core::TextList(inputs);
    core::Strings generated;
    for (const auto& [path, text] : compile.generated)
      generated.push_back(core::generated_entry(core::digest_of(text), path));
    m.generated = core::TextList(generated);
    const core::BuildIndex none({}, {}, {});
    const core::TreeState tree = tree_of(none, working_);
    m.build_files = tree.build_files();
    m.setup = tree.setup();
    core::Kernel kernel;
    kernel.symbol = "k";
    kernel.arch = compile.arch;
    kernel[core::figure::registers] = compile.registers;
    m.kernel_set = static_cast<std::int64_t>(kernel_sets_.size());
    kernel_sets_.push_back({kernel});
    const auto kept = std::make_shared<core::Measurement>(std::move(m));
    measurements_.push_back(kept);
    return *kept;
  }

  // An empty commit is the working tree.

  core::TreeView view(const std::string& commit = {}) {
    const core::TreeState state = tree(commit);
    core::TreeView found{.units = state.units(), .setup = state.setup()};
    if (commit.empty()) return found;
    found.distance = [commit](const std::string& head) {
      return number_of(head) <= number_of(commit) ? std::optional(number_of(commit) - number_of(head)) : std::nullopt;
    };
    return found;
  }

  core::Snapshot show(const std::string& commit = {}) { return core::snapshot_of(view(commit), loader()); }

  core::Comparison diff(const std::string& from, const std::string& to = {}) {
    core::Strings changed;
    for (const core::PathChange& change : changes(files(from), files(to))) changed.push_back(change.path);
    return core::compare(view(from), view(to), {.changed = changed, .load = loader()});
  }

  /// The latest rise of the first unit's kernel.
  std::optional<core::Finding> blame() {
    std::vector<core::State> states{{"", "", std::make_shared<core::PathChanges>(changes(commits_.back(), working_))}};
    for (std::size_t number = commits_.size(); number > 0; --number) {
      core::State& state = states.emplace_back(core::State{"c" + std::to_string(number), "", nullptr});
      if (number > 1)
        state.changes = std::make_shared<core::PathChanges>(changes(commits_[number - 2], commits_[number - 1]));
    }
    core::ScriptChange shown;
    const core::TreeState newest = tree("");
    const core::Timeline timeline(
        indexes_.back(), newest, states,
        [&](const core::State& state) -> const core::ScriptChange& { return shown = script_change(*state.changes); });
    core::Lineage lineage(timeline, loader(), [](std::size_t, std::size_t) { return core::PairingHints{}; });
    return lineage.latest_increase({0, 0, 0}, core::figure::registers);
  }

  core::Scope scope{.build = "build", .checkout = "/here"};
  std::vector<core::BuildEntry> build_entries;

 private:
  static std::size_t number_of(const std::string& commit) { return std::stoul(commit.substr(1)); }

  static core::TreeState tree_of(const core::BuildIndex& index, const Files& files) {
    core::TreeState state(index);
    for (const auto& [path, text] : files) state.change(path, "", text);
    return state;
  }

  static core::PathChanges changes(Files before, Files after) {
    for (const auto& [path, text] : before) after.try_emplace(path);
    core::PathChanges found;
    for (const auto& [path, text] : after) {
      if (before[path] != text) found.push_back({path, before[path], text});
    }
    return found;
  }

  static core::ScriptChange script_change(const core::PathChanges& changes) {
    core::ScriptChange found;
    for (const core::PathChange& change : changes) {
      if (core::may_hold_flags(change.path)) found.add(change.before, change.after);
    }
    return found;
  }

  std::string head() const { return "c" + std::to_string(commits_.size()); }
  const Files& files(const std::string& commit) const {
    return commit.empty() ? working_ : commits_.at(number_of(commit) - 1);
  }
  const core::BuildIndex& index() { return indexes_.emplace_back(scope, measurements_, build_entries); }

  core::KernelLoader loader() const {
    return [this](const core::Measurement& m) { return kernel_sets_.at(static_cast<std::size_t>(m.kernel_set)); };
  }

  core::TreeState tree(const std::string& commit) {
    core::TreeState state = tree_of(index(), files(commit));
    state.set_commit(commit);
    if (commit.empty())
      state.set_working_tree(core::WorkingTree{[](const core::Measurement&) { return false; }, core::unmatchable});
    return state;
  }

  Files working_;
  std::vector<Files> commits_;
  core::MeasurementList measurements_;
  std::vector<core::Kernels> kernel_sets_;
  std::deque<core::BuildIndex> indexes_;  ///< views point into them
};

}  // namespace regblame::test
