#include "output/text/hunks.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "output/text/wording.hpp"

namespace regblame::output {
namespace {

/// A caret under each word of `line` that `other` lacks. Empty where that would be none, or nearly all.
std::string marks_for(const std::string& line, const std::string& other) {
  const std::vector<Token> own = tokens_of(std::string_view(line).substr(1));
  const std::vector<Token> theirs = tokens_of(std::string_view(other).substr(1));
  constexpr std::size_t most_cells = 40'000;
  if (own.size() * theirs.size() > most_cells) return {};
  // The longest run of tokens that both have, from each place on.
  std::vector<std::vector<std::size_t>> common(own.size() + 1, std::vector<std::size_t>(theirs.size() + 1));
  for (std::size_t i = own.size(); i-- > 0;) {
    for (std::size_t j = theirs.size(); j-- > 0;)
      common[i][j] =
          own[i].text == theirs[j].text ? common[i + 1][j + 1] + 1 : std::max(common[i + 1][j], common[i][j + 1]);
  }
  if (3 * common[0][0] < std::min(own.size(), theirs.size()) || common[0][0] == 0) return {};
  std::string marks;
  for (std::size_t i = 0, j = 0; i < own.size();) {
    if (j < theirs.size() && own[i].text == theirs[j].text) {
      ++i;
      ++j;
    } else if (j < theirs.size() && common[i][j + 1] > common[i + 1][j]) {
      ++j;
    } else {
      marks.resize(width_of(std::string_view(line.data(), own[i].text.data())), ' ');
      marks.append(width_of(own[i++].text), '^');
    }
  }
  return marks;
}

void print_hunk(const analysis::Hunk& hunk, const std::string& number, Format format) {
  constexpr std::size_t most = 30;
  print_remark(fmt::format("  {}{}:{}", number, hunk.file, hunk.line), format, Tone::strong);
  Strings lines;
  for (const std::string_view line : lines_of(hunk.patch))
    lines.push_back(printable(replace_all(line.substr(0, line.find_last_not_of("\r\n") + 1), "\t", "    ")));
  const auto removed = static_cast<std::size_t>(
      std::ranges::count_if(lines, [](const std::string& line) { return line.starts_with('-'); }));
  const std::string indent = format == Format::markdown ? "    " : "  ";
  for (std::size_t at = 0; at < std::min(lines.size(), most); ++at) {
    say(indent + lines[at], at < removed ? Tone::worse : Tone::better);
    if (2 * removed != lines.size() || lines[at].empty()) continue;
    // The old line is marked only where the new one just lacks something.
    const std::string& other = lines[(at + removed) % lines.size()];
    if (other.empty() || (at < removed && !marks_for(other, lines[at]).empty())) continue;
    if (const std::string marks = marks_for(lines[at], other); !marks.empty()) say(indent + marks, Tone::caution);
  }
  if (lines.size() > most)
    print_remark(fmt::format("  and {} more lines; --json has them all", lines.size() - most), format, Tone::faint);
}

}  // namespace

void print_hunks(const analysis::HunkResult& lines, Format format) {
  for (std::size_t at = 0; at < lines.hunks.size(); ++at)
    print_hunk(lines.hunks[at], lines.hunks.size() > 1 ? fmt::format("{}. ", at + 1) : "", format);
  if (lines.needed.empty()) return;
  print_remark(
      fmt::format("  needs {} to compile: {}", count_of(lines.needed.size(), "other change"), places_of(lines.needed)),
      format, Tone::faint);
}

std::string places_of(const std::vector<analysis::Hunk>& hunks) {
  Strings places;
  for (std::size_t at = 0; at < hunks.size(); ++at) {
    const bool is_same_file = at > 0 && hunks[at - 1].file == hunks[at].file;
    places.push_back(fmt::format("{}:{}", is_same_file ? "" : hunks[at].file, hunks[at].line));
  }
  return some_of(places, ", ", 4);
}

std::string sentence_on(const analysis::Upstream& upstream) {
  std::string moved =
      fmt::format("{} moved from {} to {}", upstream.path, short_id(upstream.from), short_id(upstream.to));
  if (!upstream.commit) return moved;
  return fmt::format("{}; there, commit {} by {}, {}", moved, title_of(*upstream.commit), upstream.commit->author,
                     upstream.commit->date);
}

std::string sentence_on(const analysis::Proven& proven) {
  if (proven.lines.hunks.empty()) return {};
  return fmt::format("bisect found {} for {} {} -> {}", places_of(proven.lines.hunks),
                     replace_all(proven.metric, "_", " "), proven.before, proven.after);
}

Json json_of_hunks(const std::vector<analysis::Hunk>& hunks) {
  return Json::list(hunks, [](const analysis::Hunk& hunk) {
    return Json::object({{"file", hunk.file}, {"line", hunk.line}, {"patch", hunk.patch}});
  });
}

Json json_of_upstream(const std::optional<analysis::Upstream>& upstream) {
  if (!upstream) return {};
  const Commit commit = upstream->commit.value_or(Commit{});
  return Json::object({{"path", upstream->path},
                       {"from", upstream->from},
                       {"to", upstream->to},
                       {"commit", Json::known(commit.id)},
                       {"author", Json::known(commit.author)},
                       {"subject", Json::known(commit.subject)}});
}

Json json_of_proven(const analysis::Proven& proven) {
  return Json::object({{"metric", proven.metric},
                       {"before", proven.before},
                       {"after", proven.after},
                       {"commit", Json::known(proven.commit)},
                       {"verdict", name_of(proven.lines.verdict)},
                       {"hunks", json_of_hunks(proven.lines.hunks)},
                       {"needed", json_of_hunks(proven.lines.needed)},
                       {"upstream", json_of_upstream(proven.upstream)}});
}

}  // namespace regblame::output
