#include "engines/bisect/line_search.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/hunks/hunk_search.hpp"
#include "analysis/names/name.hpp"
#include "analysis/vocabulary.hpp"
#include "model/sets.hpp"
#include "replay/kernel_code.hpp"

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

analysis::Patch patch_between(replay::Evaluator& evaluator, const Ends& ends, std::set<std::string> paths) {
  replay::VersionFiles newer = evaluator.read(ends.bad, paths);
  paths.insert(newer.source);
  replay::VersionFiles older = evaluator.read(ends.good, paths);
  std::vector<analysis::FileDiff> diffs;
  for (const auto& [path, text] : newer.texts) {
    // A source that was renamed is compared with what it was.
    const std::string& former = path == newer.source ? older.source : path;
    diffs.push_back(
        {.path = path, .before = older.texts[former].value_or(""), .after = text.value_or(""), .changes = {}});
  }
  follow_moved_headers(diffs);
  std::erase_if(diffs, [&](const analysis::FileDiff& diff) {
    if (diff.path == newer.source) return false;
    return diff.path == older.source || (diff.before == diff.after && older.texts[diff.path]);
  });
  for (analysis::FileDiff& diff : diffs) diff.changes = replay::line_changes(diff.before, diff.after);
  return analysis::Patch(std::move(diffs));
}

std::set<std::string> lines_in(const analysis::CodeVersion& version) {
  std::set<std::string> lines;
  for (const CodePart& part : version.code.parts) {
    for (const SourceLine& line : part.lines) lines.insert(fmt::format("{}:{}", line.file, line.line));
  }
  return lines;
}

std::optional<analysis::CodeChange> code_between(const SearchedUnit& unit, const Ends& ends) {
  auto before = replay::code_of(unit.evaluator, ends.good, unit.tracker.variation(), ends.before);
  auto after = before ? replay::code_of(unit.evaluator, ends.bad, unit.tracker.variation(), ends.after) : std::nullopt;
  if (!after) return std::nullopt;
  return analysis::CodeChange{.before = std::move(*before), .after = std::move(*after)};
}

/// Compiles both ends, unless that was done. `code` is filled in if it is not yet.
analysis::HunkResult search(const SearchedUnit& unit, const Ends& ends, std::optional<analysis::CodeChange>& code) {
  replay::Evaluator& evaluator = unit.evaluator;
  const Metric metric = unit.metric;
  const auto both = evaluator.evaluate_all({ends.good, ends.bad}, unit.tracker.variation(), "both ends");
  const Trial& older = both[0].trial;
  const Trial& newer = both[1].trial;
  std::set<std::string> files(older.files.begin(), older.files.end());
  files.insert(newer.files.begin(), newer.files.end());
  const analysis::Patch patch = patch_between(evaluator, ends, files);
  const auto outcomes = [&](const std::vector<analysis::Selection>& selections) {
    std::vector<replay::Version> versions;
    for (const analysis::Selection& selection : selections) {
      replay::Version& version = versions.emplace_back(ends.good);
      for (auto& [path, text] : patch.apply(selection)) version.overlay[path] = std::move(text);
    }
    const std::string what = fmt::format("{} of {} changes", selections.front().size(), patch.code().size());
    std::vector<analysis::SubsetOutcome> found;
    for (const replay::Evaluation& tried : evaluator.evaluate_all(versions, unit.tracker.variation(), what)) {
      const auto kernel =
          ends.good.is_reduced ? find_in_reduced(tried.kernels, ends) : unit.tracker.find(tried.kernels);
      found.push_back({kernel ? analysis::value_for(*kernel, metric) : std::nullopt, tried.trial.errors});
    }
    return found;
  };
  analysis::HunkQuestion question{.kernel_words = analysis::words_in_name(ends.after.symbol),

                                  .before = analysis::value_for(ends.before, metric).value_or(0),
                                  .after = analysis::value_for(ends.after, metric).value_or(0)};
  question.keeps_its_name =
      analysis::parse_name(ends.before.symbol).readable == analysis::parse_name(ends.after.symbol).readable;
  // The assembly sharpens a search, and must not take the last compiles from it.
  constexpr std::size_t compiles_to_spare = 6;
  if (!code && (ends.good.is_reduced || evaluator.compiles_left() >= compiles_to_spare))
    code = code_between(unit, ends);
  if (code) {
    question.lines = {lines_in(code->before), lines_in(code->after)};
    question.gains = analysis::gains_by_line(*code);
  }
  toolchains::append(question.kernel_words, analysis::words_in_name(ends.before.symbol));
  return analysis::find_hunks(patch, question, {outcomes, [&] { return evaluator.compiles_left(); }});
}

bool is_of_the_reduction(const analysis::Hunk& hunk) {
  return replay::changes_what_is_kept(hunk.patch);
}

/// What the reduced source lacks is cleared by its metrics.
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
std::optional<analysis::HunkResult> search_reduced(const SearchedUnit& unit, const Reduction& reduction,
                                                   const Ends& ends, const analysis::Patch& whole,
                                                   std::optional<analysis::CodeChange>& code) {
  const std::optional<Ends> reduced = reduced_ends(unit, reduction, ends);
  if (!reduced) return std::nullopt;
  analysis::HunkResult lines = search(unit, *reduced, code);
  if (std::ranges::any_of(lines.hunks, is_of_the_reduction) || std::ranges::any_of(lines.suspects, is_of_the_reduction))
    return std::nullopt;
  lines.is_from_reduced = true;
  if (std::erase_if(lines.needed, is_of_the_reduction) > 0) {
    for (analysis::Proof& proof : lines.proofs) proof.more_hunks -= std::min<std::size_t>(proof.more_hunks, 1);
  }
  if (lines.verdict == analysis::HunkVerdict::undetermined) lines.cleared = all_but(whole, lines.suspects);
  return lines;
}

}  // namespace

FoundLines find_lines(const SearchedUnit& unit, const Reduction& reduction, const Ends& ends) {
  const analysis::Patch whole = patch_between(unit.evaluator, ends, unit.tracker.files());
  FoundLines found;
  for (const analysis::FileDiff& file : whole.files()) {
    if (file.before != file.after) found.files.push_back(file.path);
  }
  const replay::Variation& variation = unit.tracker.variation();
  const bool is_plain = whole.edits().size() < 2 && unit.evaluator.knows(ends.good, variation) &&
                        unit.evaluator.knows(ends.bad, variation);
  try {
    std::optional<analysis::HunkResult> lines =
        is_plain ? std::nullopt : search_reduced(unit, reduction, ends, whole, found.code);
    found.lines = lines ? std::move(*lines) : search(unit, ends, found.code);
    if (!found.code) found.code = code_between(unit, ends);
  } catch (const replay::OutOfCompiles&) {
    found.lines = {.suspects = all_but(whole, {})};
  }
  return found;
}

}  // namespace regblame::engines
