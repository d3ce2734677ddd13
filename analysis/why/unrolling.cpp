#include "analysis/why/unrolling.hpp"

#include <algorithm>
#include <numeric>
#include <ranges>
#include <set>
#include <utility>

#include "analysis/source/loops.hpp"

namespace regblame::analysis {
namespace {

/// The largest number of which nearly all these counts are multiples.
std::int64_t common_factor(const std::vector<std::int64_t>& repeats) {
  const std::int64_t all = std::accumulate(repeats.begin(), repeats.end(), std::int64_t{0});
  for (std::int64_t factor = repeats.empty() ? 1 : std::ranges::max(repeats); factor > 1; --factor) {
    std::int64_t fitting = 0;
    for (const std::int64_t count : repeats) fitting += count % factor == 0 ? count : 0;
    if (4 * fitting >= 3 * all) return factor;
  }
  return 1;
}

/// `own_loops` are the assembly's loops that are closed on its lines.
std::int64_t copies_of(const LoopInCode& loop, const std::set<std::size_t>& own_loops) {
  std::map<std::size_t, std::vector<std::int64_t>> by_loop;
  for (const CodePart* part : loop.parts) {
    if (!part->repeats.empty()) std::ranges::copy(part->repeats, std::back_inserter(by_loop[part->loop]));
  }
  std::int64_t copies = 1;
  for (const auto& [number, repeats] : by_loop) {
    const std::int64_t factor = common_factor(repeats);
    // One statement may well do a thing four times. An unrolled loop is gone, or has a remainder, or is far longer.
    constexpr std::int64_t beyond_doubt = 8;
    if (own_loops.empty() || (own_loops.contains(number) && (by_loop.size() > 1 || factor >= beyond_doubt)))
      copies = std::max(copies, factor);
  }
  return copies;
}

}  // namespace

std::vector<LoopInCode> loops_in_code(const CodeVersion& version) {
  std::map<std::string, std::vector<SourceLoop>> by_file;
  for (const auto& [file, text] : version.texts) by_file[file] = loops_in(text);
  std::map<SourceLine, LoopInCode> loops;
  // Innermost first, through the calls that were inlined.
  const auto loops_around = [&](const std::vector<SourceLine>& lines) {
    std::vector<LoopInCode*> around;
    for (const SourceLine& line : lines) {
      for (const SourceLoop& loop : by_file[line.file] | std::views::reverse) {
        if (std::cmp_less(line.line, loop.first_line) || std::cmp_greater(line.line, loop.last_line)) continue;
        const SourceLine header{line.file, static_cast<std::int64_t>(loop.first_line)};
        LoopInCode& found =
            loops.try_emplace(header, LoopInCode{.header = header, .last_line = loop.last_line}).first->second;
        if (std::ranges::count(around, &found) == 0) around.push_back(&found);
      }
    }
    return around;
  };
  for (const CodePart& part : version.code.parts) {
    const std::vector<LoopInCode*> around = loops_around(part.lines);
    for (LoopInCode* loop : around) loop->instructions += part.instructions;
    if (around.empty()) continue;
    around.front()->parts.push_back(&part);
    around.front()->own_instructions += part.instructions;
  }
  std::map<const LoopInCode*, std::set<std::size_t>> own_loops;
  for (std::size_t at = 0; at < version.code.loops.size(); ++at) {
    if (const auto around = loops_around(version.code.loops[at]); !around.empty())
      own_loops[around.front()].insert(at + 1);
  }

  std::vector<LoopInCode> found;
  for (auto& [header, loop] : loops) {
    loop.copies = copies_of(loop, own_loops[&loop]);
    if (loop.instructions > 0) found.push_back(loop);
  }
  return found;
}

}  // namespace regblame::analysis
