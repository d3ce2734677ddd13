#pragma once
// A line of commits and the compiles along it, as plain values: no git, no compiler, no database.

#include <algorithm>
#include <deque>

#include "analysis/history/comparison.hpp"
#include "analysis/history/lineage.hpp"

namespace regblame::test {

/// Texts by path. A file's text is also its blob id.
using Files = std::map<std::string, std::string>;

/// One compile with one kernel, "k".
struct Compile {
  std::int64_t registers = 0;
  Strings flags{};
  std::string source = "a.cu";
  Strings headers{};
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
  Measurement& compile(const Compile& compile) {
    Measurement m;
    m.time = static_cast<std::int64_t>(measurements_.size()) + 1;
    m.build = compile.build;
    m.source = compile.source;
    m.output = compile.output;
    m.flags = TextList(compile.flags);
    m.toolchain = compile.toolchain;
    m.head = head();
    m.checkout = compile.imported ? "" : compile.checkout;
    m.imported = compile.imported;
    m.architectures = TextList({compile.arch});
    Strings inputs = compile.headers;
    inputs.push_back(compile.source);
    std::ranges::sort(inputs);
    for (const std::string& path : inputs) m.content += file_digest(path, working_.at(path));
    m.inputs = TextList(inputs);
    Strings generated;
    for (const auto& [path, text] : compile.generated) generated.push_back(generated_entry(digest_of(text), path));
    m.generated = TextList(generated);
    const analysis::BuildIndex none({}, {}, {});
    const analysis::TreeState tree = tree_of(none, working_);
    m.build_files = tree.build_files();
    m.build_config = tree.build_config();
    Kernel kernel;
    kernel.symbol = "k";
    kernel.arch = compile.arch;
    kernel[metric::registers] = compile.registers;
    m.kernel_set = static_cast<std::int64_t>(kernel_sets_.size());
    kernel_sets_.push_back({kernel});
    const auto kept = std::make_shared<Measurement>(std::move(m));
    measurements_.push_back(kept);
    return *kept;
  }

  // An empty commit is the working tree.

  analysis::TreeView view(const std::string& commit = {}) {
    const analysis::TreeState state = tree(commit);
    analysis::TreeView found{.units = state.units(), .build_config = state.build_config()};
    if (commit.empty()) return found;
    found.distance = [commit](const std::string& head) {
      return number_of(head) <= number_of(commit) ? std::optional(number_of(commit) - number_of(head)) : std::nullopt;
    };
    return found;
  }

  analysis::Snapshot show(const std::string& commit = {}) { return analysis::snapshot_of(view(commit), loader()); }

  analysis::Comparison diff(const std::string& from, const std::string& to = {}) {
    Strings changed;
    for (const analysis::PathChange& change : changes(files(from), files(to))) changed.push_back(change.path);
    return analysis::compare(view(from), view(to), {.changed = changed, .load = loader()});
  }

  /// The latest rise of the first unit's kernel.
  std::optional<analysis::Finding> blame() {
    std::vector<analysis::Revision> revisions{
        {"", "", std::make_shared<analysis::PathChanges>(changes(commits_.back(), working_))}};
    for (std::size_t number = commits_.size(); number > 0; --number) {
      analysis::Revision& state = revisions.emplace_back(analysis::Revision{"c" + std::to_string(number), "", nullptr});
      if (number > 1)
        state.changes = std::make_shared<analysis::PathChanges>(changes(commits_[number - 2], commits_[number - 1]));
    }
    analysis::ScriptChange shown;
    const analysis::TreeState newest = tree("");
    const analysis::Timeline timeline(indexes_.back(), newest, revisions,
                                      [&](const analysis::Revision& state) -> const analysis::ScriptChange& {
                                        return shown = script_change(*state.changes);
                                      });
    analysis::Lineage lineage(timeline, loader(), [](std::size_t, std::size_t) { return analysis::PairingHints{}; });
    return lineage.latest_increase({0, 0, 0}, metric::registers);
  }

  analysis::Scope scope{.build = "build", .checkout = "/here"};
  std::vector<BuildEntry> build_entries;

 private:
  static std::size_t number_of(const std::string& commit) { return std::stoul(commit.substr(1)); }

  static analysis::TreeState tree_of(const analysis::BuildIndex& index, const Files& files) {
    analysis::TreeState state(index);
    for (const auto& [path, text] : files) state.change(path, "", text);
    return state;
  }

  static analysis::PathChanges changes(Files before, Files after) {
    for (const auto& [path, text] : before) after.try_emplace(path);
    analysis::PathChanges found;
    for (const auto& [path, text] : after) {
      if (before[path] != text) found.push_back({path, before[path], text});
    }
    return found;
  }

  static analysis::ScriptChange script_change(const analysis::PathChanges& changes) {
    analysis::ScriptChange found;
    for (const analysis::PathChange& change : changes) {
      if (may_hold_flags(change.path)) found.add(change.before, change.after);
    }
    return found;
  }

  std::string head() const { return "c" + std::to_string(commits_.size()); }
  const Files& files(const std::string& commit) const {
    return commit.empty() ? working_ : commits_.at(number_of(commit) - 1);
  }
  const analysis::BuildIndex& index() { return indexes_.emplace_back(scope, measurements_, build_entries); }

  analysis::KernelLoader loader() const {
    return [this](const Measurement& m) { return kernel_sets_.at(static_cast<std::size_t>(m.kernel_set)); };
  }

  analysis::TreeState tree(const std::string& commit) {
    analysis::TreeState state = tree_of(index(), files(commit));
    state.set_commit(commit);
    if (commit.empty())
      state.set_working_tree(analysis::WorkingTree{[](const Measurement&) { return false; }, unmatchable});
    return state;
  }

  Files working_;
  std::vector<Files> commits_;
  analysis::MeasurementList measurements_;
  std::vector<Kernels> kernel_sets_;
  std::deque<analysis::BuildIndex> indexes_;  ///< views point into them
};

}  // namespace regblame::test
