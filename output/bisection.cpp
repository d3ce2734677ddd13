#include "output/bisection.hpp"

#include <fmt/core.h>

#include "output/findings.hpp"
#include "output/records.hpp"
#include "output/wording.hpp"

namespace regblame::output {
namespace {

std::string phrase_of(const core::Proof& proof, const core::HunkResult& lines) {
  core::Strings numbers;
  for (const std::size_t hunk : proof.hunks) numbers.push_back(std::to_string(hunk + 1));
  std::string which = fmt::format("hunk{} {}", numbers.size() > 1 ? "s" : "", core::join(numbers, ", "));
  if (proof.hunks.size() == lines.hunks.size()) which = lines.hunks.size() == 2 ? "both" : "all of them";
  if (lines.hunks.size() == 1) which = core::lines_of(lines.hunks[0].patch).size() <= 2 ? "this line" : "this hunk";
  if (proof.more_pieces > 0)
    which += fmt::format(" and {} on it", core::count_of(proof.more_pieces, "change") +
                                              (proof.more_pieces == 1 ? " that depends" : " that depend"));
  if (!proof.value) return fmt::format("no compile with {} reverted", which);
  return fmt::format(
      "{} with {} {}", *proof.value, which,
      proof.reverted ? "reverted" : (proof.hunks.size() < lines.hunks.size() ? "alone" : "applied to the parent"));
}

void print_hunk(const core::Hunk& hunk, const std::string& number, Format format) {
  print_remark(fmt::format("  {}{}:{}", number, hunk.file, hunk.line), format, Tone::strong);
  const auto lines = core::lines_of(hunk.patch);
  constexpr std::size_t most = 30;
  for (std::size_t at = 0; at < std::min(lines.size(), most); ++at) {
    const std::string line =
        core::replace_all(lines[at].substr(0, lines[at].find_last_not_of("\r\n") + 1), "\t", "    ");
    say((format == Format::markdown ? "    " : "  ") + line, line.starts_with('-') ? Tone::worse : Tone::better);
  }
  if (lines.size() > most)
    print_remark(fmt::format("  and {} more lines; --json has them all", lines.size() - most), format, Tone::faint);
}

}  // namespace

Json json_of_bisection(const core::Bisection& result, const core::BlockSize& block) {
  return json_of_finding(result.finding, block)
      .add({{"verdict", name_of(result.lines.verdict)},
            {"hunks",
             Json::list(result.lines.hunks,
                        [](const core::Hunk& hunk) {
                          return Json::object({{"file", hunk.file}, {"line", hunk.line}, {"patch", hunk.patch}});
                        })},
            {"proofs", Json::list(result.lines.proofs,
                                  [](const core::Proof& proof) {
                                    return Json::object({{"hunks", Json::list(proof.hunks)},
                                                         {"how", proof.reverted ? "reverted" : "applied"},
                                                         {"value", proof.value}});
                                  })},
            {"notes", Json::list(result.remarks)}});
}

Table csv_of_bisections(const std::vector<core::Bisection>& results) {
  std::vector<core::Finding> findings;
  for (const core::Bisection& result : results) findings.push_back(result.finding);
  Table table = csv_of_findings(findings);
  table.columns.insert(table.columns.end(), {{"verdict"}, {"hunks"}});
  for (std::size_t at = 0; at < results.size(); ++at) {
    core::Strings folders;
    for (const core::Hunk& hunk : results[at].lines.hunks)
      folders.push_back(fmt::format("{}:{}", hunk.file, hunk.line));
    table.rows[at].insert(table.rows[at].end(),
                          {std::string(name_of(results[at].lines.verdict)), core::join(folders, " ")});
  }
  return table;
}

void print_bisection(const core::Bisection& result, const core::BlockSize& block, Format format) {
  const core::HunkResult& lines = result.lines;
  print_finding(result.finding, block, format);
  for (const std::string& line : lines.hunks.empty() ? cause_lines(result.finding.attribution.cause) : core::Strings{})
    print_remark("  " + line, format);
  for (std::size_t at = 0; at < lines.hunks.size(); ++at)
    print_hunk(lines.hunks[at], lines.hunks.size() > 1 ? fmt::format("{}. ", at + 1) : "", format);
  constexpr std::string_view verdicts[] = {"single cause", "joint cause", "several causes", "undetermined"};
  core::Strings phrases;
  for (const core::Proof& proof : lines.proofs) phrases.push_back(phrase_of(proof, lines));
  if (!phrases.empty())
    print_remark(fmt::format("  {}: {}", verdicts[static_cast<std::size_t>(lines.verdict)], core::join(phrases, "; ")),
                 format);
  for (const std::string& remark : result.remarks) print_remark("  " + remark, format, Tone::caution);
}

}  // namespace regblame::output
