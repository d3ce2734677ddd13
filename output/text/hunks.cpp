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
  const std::string others =
      hunk.places > 1 ? fmt::format(" and {}: {}", count_of(hunk.places - 1, "other place"), hunk.repeated_edit) : "";
  print_remark(fmt::format("  {}{}:{}{}", number, hunk.file, hunk.line, others), format, Tone::strong);
  Strings lines;
  for (const std::string& line : lines_to_show(hunk)) lines.push_back(printable(replace_all(line, "\t", "    ")));
  const auto removed = static_cast<std::size_t>(
      std::ranges::count_if(lines, [](const std::string& line) { return line.starts_with('-'); }));
  const std::string indent = format == Format::markdown ? "    " : "  ";
  for (std::size_t at = 0; at < std::min(lines.size(), most); ++at) {
    if (format == Format::markdown) {
      fmt::print("{}{}\n", indent, lines[at]);
      continue;
    }
    say(indent + lines[at], lines[at].starts_with('-') ? Tone::worse : Tone::better);
    if (2 * removed != lines.size() || !hunk.key_lines.empty() || lines[at].empty()) continue;
    if (width_of(indent + lines[at]) > screen_width()) continue;
    // The old line is marked only where the new one just lacks something.
    const std::string& other = lines[(at + removed) % lines.size()];
    if (other.empty() || (at < removed && !marks_for(other, lines[at]).empty())) continue;
    if (const std::string marks = marks_for(lines[at], other); !marks.empty()) say(indent + marks, Tone::caution);
  }
  if (lines.size() > most)
    print_remark(fmt::format("  and {} more lines; --json has them all", lines.size() - most), format, Tone::faint);
}

}  // namespace

Strings lines_to_show(const analysis::Hunk& hunk) {
  constexpr std::size_t most_removed = 3;
  Strings shown;
  std::size_t added = 0;
  std::size_t removed = 0;
  for (const std::string_view line : lines_of(hunk.patch)) {
    const bool is_added = line.starts_with('+');
    if (hunk.places > 1 && !is_added && added > 0) break;  // the second place
    const bool counts = is_added ? added == 0 || std::ranges::count(hunk.key_lines, added) > 0 : removed < most_removed;
    added += is_added ? 1 : 0;
    removed += is_added ? 0 : 1;
    const std::string gap = is_added ? "+ ..." : "- ...";
    if (counts || hunk.key_lines.empty()) {
      shown.emplace_back(line.substr(0, line.find_last_not_of("\r\n") + 1));
    } else if (shown.back() != gap) {
      shown.push_back(gap);
    }
  }
  return shown;
}

Strings sentences_on(const analysis::Why& why) {
  Strings sentences;
  for (const analysis::Reason& reason : why.reasons) {
    // More loads and stores are what unrolling is.
    const bool is_said = why.reasons.front().kind == "unrolling" && (reason.kind == "loads" || reason.kind == "stores");
    if (!is_said && sentences.size() < 2) sentences.push_back("why: " + reason.text);
  }
  if (!why.otherwise.empty()) sentences.push_back("why: " + why.otherwise);
  return sentences;
}

void print_why(const analysis::Why& why, Format format) {
  for (const std::string& sentence : sentences_on(why)) print_remark("  " + sentence, format);
}

Json json_of_why(const analysis::Why& why) {
  return Json::list(why.reasons, [](const analysis::Reason& reason) {
    return Json::object(
        {{"kind", reason.kind}, {"before", reason.before}, {"after", reason.after}, {"text", reason.text}});
  });
}

void print_hunks(const analysis::HunkResult& lines, Format format) {
  for (std::size_t at = 0; at < lines.hunks.size(); ++at)
    print_hunk(lines.hunks[at], lines.hunks.size() > 1 ? fmt::format("{}. ", at + 1) : "", format);
  if (!lines.needed.empty()) {
    print_remark(fmt::format("  needs {} to compile: {}", count_of(lines.needed.size(), "other change"),
                             places_of(lines.needed)),
                 format, Tone::faint);
  }
  print_why(lines.why, format);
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
    Json object = Json::object({{"file", hunk.file}, {"line", hunk.line}, {"patch", hunk.patch}});
    if (hunk.places > 1) object.add({{"places", hunk.places}, {"repeated_edit", hunk.repeated_edit}});
    return object;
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
                       {"why", json_of_why(proven.lines.why)},
                       {"why_otherwise", Json::known(proven.lines.why.otherwise)},
                       {"upstream", json_of_upstream(proven.upstream)}});
}

}  // namespace regblame::output
