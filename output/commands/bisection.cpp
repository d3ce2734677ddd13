#include "output/commands/bisection.hpp"

#include <fmt/core.h>

#include "output/text/findings.hpp"
#include "output/text/hunks.hpp"
#include "output/text/records.hpp"
#include "output/text/wording.hpp"

namespace regblame::output {
namespace {

std::string subject_of(const analysis::Proof& proof, const analysis::HunkResult& lines) {
  if (lines.hunks.size() == 1 && lines.hunks[0].places > 1) return "this edit";
  if (lines.hunks.size() == 1) return lines_of(lines.hunks[0].patch).size() <= 2 ? "this line" : "this hunk";
  if (proof.hunks.size() == lines.hunks.size()) return "these hunks";
  Strings numbers;
  for (const std::size_t hunk : proof.hunks) numbers.push_back(std::to_string(hunk + 1));
  return fmt::format("hunk{} {}", numbers.size() > 1 ? "s" : "", join(numbers, " and "));
}

std::string proof_in_words(const analysis::Proof& proof, const analysis::Bisection& result) {
  const analysis::Finding& finding = result.finding;
  const std::string subject = subject_of(proof, result.lines);
  const std::string& unit = analysis::unit_of(finding.after, finding.metric);
  const MetricValue before = value_of(finding.before, finding.metric);
  if (!proof.reverted) {
    return fmt::format("With only {}{}, the kernel {} {} {}.", subject,
                       proof.more_hunks > 0 ? " and what is needed to compile" : "",
                       proof.value == before ? "stays at" : "goes to", value_or_mark(proof.value), unit);
  }
  const std::string without =
      fmt::format("Without {}{}", subject, proof.more_hunks > 0 ? " and what depends on that" : "");
  if (!proof.value) return fmt::format("The rest of the commit does not compile without {}.", subject);
  if (proof.value > before)
    return fmt::format("{}, the kernel still has {}: other changes raise it too.", without, *proof.value);
  return fmt::format("{}, the kernel is {} {}.", without, proof.value == before ? "back at" : "down to", *proof.value);
}

void print_verdict(const analysis::Bisection& result, Format format) {
  constexpr std::string_view verdicts[] = {"single cause", "joint cause", "several causes", "undetermined"};
  const analysis::HunkResult& lines = result.lines;
  Strings sentences;
  for (const analysis::Proof& proof : lines.proofs) sentences.push_back(proof_in_words(proof, result));
  if (!lines.suspects.empty() && lines.hunks.empty())
    sentences.push_back(fmt::format("Suspect: {}.", places_of(lines.suspects)));
  if (!lines.suspects.empty() && lines.verdict != analysis::HunkVerdict::undetermined)
    sentences.push_back(fmt::format("The whole rise takes {}.", places_of(lines.suspects)));
  if (!lines.cleared.empty())
    sentences.push_back(fmt::format("Cleared, since it rises without {}: {}.",
                                    lines.cleared.size() > 1 ? "them" : "that", places_of(lines.cleared)));
  if (sentences.empty()) return;
  const std::string verdict =
      fmt::format("{}: {}", verdicts[static_cast<std::size_t>(lines.verdict)], join(sentences, " "));
  if (format == Format::text) {
    say_indented(verdict);
  } else {
    print_remark(verdict, format);
  }
}

}  // namespace

Json json_of_bisection(const analysis::Bisection& result, const analysis::BlockSize& block) {
  return json_of_finding(result.finding, block)
      .add({{"verdict", name_of(result.lines.verdict)},
            {"hunks", json_of_hunks(result.lines.hunks)},
            {"needed", json_of_hunks(result.lines.needed)},
            {"suspects", json_of_hunks(result.lines.suspects)},
            {"cleared", json_of_hunks(result.lines.cleared)},
            {"why", json_of_why(result.lines.why)},
            {"why_otherwise", Json::known(result.lines.why.otherwise)},
            {"cut", result.lines.is_from_reduced},
            {"upstream", json_of_upstream(result.upstream)},
            {"proofs", Json::list(result.lines.proofs,
                                  [](const analysis::Proof& proof) {
                                    return Json::object({{"hunks", Json::list(proof.hunks)},
                                                         {"how", proof.reverted ? "reverted" : "applied"},
                                                         {"value", proof.value}});
                                  })},
            {"notes", Json::list(result.remarks)}});
}

Table csv_of_bisections(const std::vector<analysis::Bisection>& results) {
  std::vector<analysis::Finding> findings;
  for (const analysis::Bisection& result : results) findings.push_back(result.finding);
  Table table = csv_of_findings(findings);
  table.columns.insert(table.columns.end(), {{"verdict"}, {"hunks"}});
  for (std::size_t at = 0; at < results.size(); ++at) {
    Strings directories;
    for (const analysis::Hunk& hunk : results[at].lines.hunks)
      directories.push_back(fmt::format("{}:{}", hunk.file, hunk.line));
    table.rows[at].insert(table.rows[at].end(),
                          {std::string(name_of(results[at].lines.verdict)), join(directories, " ")});
  }
  return table;
}

void print_bisection(const analysis::Bisection& result, const std::string& name, const analysis::BlockSize& block,
                     Format format) {
  const analysis::HunkResult& lines = result.lines;
  print_finding(result.finding, name, block, format);
  for (const std::string& line : lines.hunks.empty() ? cause_lines(result.finding.attribution.cause) : Strings{})
    print_remark("  " + line, format);
  if (result.upstream) print_remark("  " + sentence_on(*result.upstream), format, Tone::caution);
  print_hunks(lines, format);
  print_verdict(result, format);
  for (const std::string& remark : result.remarks) print_remark("  " + remark, format, Tone::caution);
}

}  // namespace regblame::output
