#include "engines/bisect/line_search.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/hunks/hunk_search.hpp"
#include "analysis/vocabulary.hpp"
#include "model/sets.hpp"

namespace regblame::engines {
namespace {

std::multiset<std::string_view> lines_with_code(const std::string& text) {
  std::multiset<std::string_view> lines;
  for (const std::string_view line : lines_of(text)) {
    if (trim(line).size() > 1) lines.insert(trim(line));
  }
  return lines;
}

/// A header that moved is compared with what it was. In every subset it then lies in both places.
void follow_moved_headers(std::vector<analysis::FileDiff>& diffs) {
  for (analysis::FileDiff& added : diffs) {
    if (!added.before.empty()) continue;
    const auto likeness = [&](const analysis::FileDiff& gone) {
      return gone.after.empty() ? similarity(lines_with_code(gone.before), lines_with_code(added.after)) : 0;
    };
    analysis::FileDiff& former = *std::ranges::max_element(diffs, {}, likeness);
    if (likeness(former) < 0.4) continue;
    added.before = former.before;
    former.after = former.before;
  }
}

analysis::Patch patch_between(replay::Trials& trials, const Ends& ends, const std::set<std::string>& files) {
  const fs::path& root = trials.compiler().scratch().root();
  const std::string source = trials.show(ends.bad);
  std::set<std::string> paths = files;
  paths.insert(source);
  std::vector<analysis::FileDiff> diffs;
  for (const std::string& path : paths) {
    if (path.starts_with('/') || fs::is_directory(root / path) || fs::is_symlink(root / path)) continue;
    diffs.push_back(
        {.path = path, .before = "", .after = system::read_file_if_present(root / path).value_or(""), .changes = {}});
  }
  // A source that was renamed is compared with what it was.
  const std::string former = trials.show(ends.good);
  for (analysis::FileDiff& diff : diffs)
    diff.before = system::read_file_if_present(root / (diff.path == source ? former : diff.path)).value_or("");
  follow_moved_headers(diffs);
  std::erase_if(diffs, [&](const analysis::FileDiff& diff) {
    return (diff.before == diff.after && diff.path != source && system::is_present(root / diff.path)) ||
           (former != source && diff.path == former);
  });
  for (analysis::FileDiff& diff : diffs) diff.changes = replay::line_changes(diff.before, diff.after);
  return analysis::Patch(std::move(diffs));
}

/// Compiles both ends, unless that was done.
analysis::HunkResult search(KernelTracker& tracker, const Ends& ends, Metric metric) {
  replay::Trials& trials = tracker.trials();
  trials.make_ready({ends.good, ends.bad}, "both ends");
  const Trial& older = trials.of(ends.good, "the parent");
  const Trial& newer = trials.of(ends.bad, "the child");
  std::set<std::string> files(older.files.begin(), older.files.end());
  files.insert(newer.files.begin(), newer.files.end());
  const analysis::Patch patch = patch_between(trials, ends, files);

  const auto outcomes = [&](const std::vector<analysis::Selection>& selections) {
    std::vector<replay::Version> versions;
    for (const analysis::Selection& selection : selections) {
      replay::Version& version = versions.emplace_back(ends.good);
      for (auto& [path, text] : patch.apply(selection)) version.overlay[path] = std::move(text);
    }
    const std::string what = fmt::format("{} of {} changes", selections.front().size(), patch.code().size());
    trials.make_ready(versions, what);
    std::vector<analysis::SubsetOutcome> found;
    for (const replay::Version& version : versions) {
      const auto kernel = version.is_reduced ? tracker.in_cut(version, ends, what) : tracker.in_whole(version, what);
      found.push_back({kernel ? analysis::value_for(*kernel, metric) : std::nullopt, trials.of(version, what).errors});
    }
    return found;
  };
  analysis::HunkQuestion question{
      .kernel_words = analysis::words_in_name(ends.after.symbol),
      .lines = {{older.lines.begin(), older.lines.end()}, {newer.lines.begin(), newer.lines.end()}},
      .before = analysis::value_for(ends.before, metric).value_or(0),
      .after = analysis::value_for(ends.after, metric).value_or(0)};
  toolchains::append(question.kernel_words, analysis::words_in_name(ends.before.symbol));
  return analysis::find_hunks(patch, question, {outcomes, [&] { return trials.left(); }});
}

bool is_of_the_cut(const analysis::Hunk& hunk) {
  return replay::changes_what_is_kept(hunk.patch);
}

/// What a cut has taken away is cleared by the cut's own metrics.
std::vector<analysis::Hunk> all_but(const analysis::Patch& patch, const std::vector<analysis::Hunk>& suspects) {
  analysis::Selection others;
  for (const std::size_t number : patch.code()) {
    const analysis::Hunk edit = patch.hunks({number}, {}).front();
    const auto holds_it = [&](const analysis::Hunk& suspect) {
      const std::vector<std::string_view> lines = lines_of(edit.patch);
      return suspect.file == edit.file && contains(suspect.patch, lines.back());
    };
    if (std::ranges::none_of(suspects, holds_it)) others.insert(number);
  }
  return patch.hunks(others, [](std::size_t, std::size_t) { return true; });
}

/// Nothing where the cause is in host code, which has the kernel compiled with other template arguments.
std::optional<analysis::HunkResult> search_cut(KernelTracker& tracker, const Ends& ends, const analysis::Patch& whole,
                                               Metric metric) {
  const std::optional<Ends> cut = tracker.cut(ends);
  if (!cut) return std::nullopt;
  analysis::HunkResult lines = search(tracker, *cut, metric);
  if (std::ranges::any_of(lines.hunks, is_of_the_cut) || std::ranges::any_of(lines.suspects, is_of_the_cut))
    return std::nullopt;
  lines.is_from_reduced = true;
  if (std::erase_if(lines.needed, is_of_the_cut) > 0) {
    for (analysis::Proof& proof : lines.proofs) proof.more_hunks -= std::min<std::size_t>(proof.more_hunks, 1);
  }
  if (lines.verdict == analysis::HunkVerdict::undetermined) lines.cleared = all_but(whole, lines.suspects);
  return lines;
}

}  // namespace

FoundLines find_lines(KernelTracker& tracker, const Ends& ends, Metric metric) {
  const analysis::Patch whole = patch_between(tracker.trials(), ends, tracker.files());
  FoundLines found;
  for (const analysis::FileDiff& file : whole.files()) {
    if (file.before != file.after) found.files.push_back(file.path);
  }
  const bool is_plain =
      whole.edits().size() < 2 && tracker.trials().knows(ends.good) && tracker.trials().knows(ends.bad);
  try {
    std::optional<analysis::HunkResult> lines = is_plain ? std::nullopt : search_cut(tracker, ends, whole, metric);
    found.lines = lines ? std::move(*lines) : search(tracker, ends, metric);
  } catch (const replay::OutOfCompiles&) {
    found.lines = {.suspects = all_but(whole, {})};
  }
  return found;
}

}  // namespace regblame::engines
