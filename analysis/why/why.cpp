#include "analysis/why/why.hpp"

#include <fmt/format.h>
#include <algorithm>

#include "model/sets.hpp"
#include "model/text.hpp"
#include "model/tokens.hpp"

namespace regblame::analysis {
namespace {

using Count = std::function<std::int64_t(const CodePart&)>;

std::int64_t instructions_in(const CodePart& part) {
  return part.instructions;
}

Count count_of_operation(Operation operation) {
  return [operation](const CodePart& part) { return part.count(operation); };
}

std::int64_t total(const CodeVersion& version, const Count& count) {
  std::int64_t sum = 0;
  for (const CodePart& part : version.code.parts) sum += count(part);
  return sum;
}

struct Weighed {
  Reason reason;
  double weight = 0;
};

// What explains a rise by itself comes before any count of operations.
constexpr double weight_of_bounds = 4e9;
constexpr double weight_of_printf = 3e9;
constexpr double weight_of_arrays = 2e9;

struct OperationRow {
  Operation operation;
  const char* kind;
  const char* lead;
  const char* unit;
  std::int64_t least_growth;
  double least_share;  ///< of what there was
  double weight;       ///< of one more
};

constexpr OperationRow operation_rows[] = {
    {Operation::printf, "printf", "printf", " calls of it", 1, 0, weight_of_printf},
    {Operation::fp64, "fp64", "double precision", " fp64 instructions", 3, 0.25, 2},
    {Operation::division, "division", "more divisions", "", 1, 0.25, 12},
    {Operation::call, "call", "calls that are not inlined", "", 1, 0.25, 10},
    {Operation::load, "loads", "more loads", "", 3, 0.25, 2},
    {Operation::store, "stores", "more stores", "", 3, 0.25, 1},
    {Operation::int64, "int64", "64-bit integers", " instructions on them", 4, 0.35, 0.5},
};

std::string bounds_in_words(const KernelCode& code) {
  Strings parts;
  if (code.most_threads) parts.push_back(fmt::format("{} threads", *code.most_threads));
  if (code.least_blocks)
    parts.push_back(fmt::format("{} block{}", *code.least_blocks, code.least_blocks == 1 ? "" : "s"));
  if (code.most_registers) parts.push_back(fmt::format("{} registers", *code.most_registers));
  return parts.empty() ? "none" : join(parts, ", ");
}

/// The tokens of each line that has code. Lines are matched by these, so that one that moved is still the same.
std::map<SourceLine, Strings> statements_of(const CodeVersion& version) {
  std::map<SourceLine, Strings> statements;
  for (const CodePart& part : version.code.parts) {
    if (!part.lines.empty()) statements[part.lines.front()];
  }
  for (const auto& [file, text] : version.texts) {
    for (const Token& token : tokens_of(text)) {
      const auto own = statements.find({file, static_cast<std::int64_t>(token.line)});
      if (own != statements.end()) own->second.emplace_back(token.text);
    }
  }
  return statements;
}

class CodeComparer {
 public:
  explicit CodeComparer(const CodeChange& change)
      : change_(change), older_(statements_of(change.before)), newer_(statements_of(change.after)) {
    std::set<Strings> vanished;
    for (const auto& [line, tokens] : older_) vanished.insert(tokens);
    const std::set<Strings> all_older = vanished;
    for (const auto& [line, tokens] : newer_) vanished.erase(tokens);
    // A line that was edited is taken for the vanished one that is most like it.
    constexpr std::size_t most_pairs = 250'000;
    if (vanished.size() * newer_.size() > most_pairs) return;
    for (auto& [line, tokens] : newer_) {
      if (vanished.empty() || all_older.contains(tokens)) continue;
      const std::multiset<std::string> own(tokens.begin(), tokens.end());
      const auto likeness = [&](const Strings& other) { return similarity(own, {other.begin(), other.end()}); };
      const auto likest = std::ranges::max_element(vanished, {}, likeness);
      edited_.insert(line);
      if (likeness(*likest) >= 0.6) tokens = vanished.extract(likest).value();
    }
  }

  std::map<SourceLine, std::int64_t> gains(const Count& count) const {
    std::map<Strings, std::int64_t> had;
    for (const CodePart& part : change_.before.code.parts) {
      if (!part.lines.empty()) had[older_.at(part.lines.front())] += count(part);
    }
    std::map<SourceLine, std::int64_t> gained;
    for (const CodePart& part : change_.after.code.parts) {
      if (part.lines.empty()) continue;
      std::int64_t& left = had[newer_.at(part.lines.front())];
      const std::int64_t kept = std::min(left, count(part));
      left -= kept;
      if (count(part) > kept) gained[part.lines.front()] += count(part) - kept;
    }
    return gained;
  }

  void add_launch_bounds(std::vector<Weighed>& found) const {
    const KernelCode& before = change_.before.code;
    const KernelCode& after = change_.after.code;
    if (bounds_in_words(before) == bounds_in_words(after)) return;
    std::string text =
        fmt::format("its launch bounds changed ({} -> {})", bounds_in_words(before), bounds_in_words(after));
    if (bounds_in_words(after) == "none")
      text = fmt::format("its launch bounds are gone (they were {})", bounds_in_words(before));
    if (bounds_in_words(before) == "none") text = fmt::format("it has launch bounds now ({})", bounds_in_words(after));
    // Up to this size, a block leaves each thread all the registers that it can have.
    static constexpr std::int64_t roomy_block = 256;
    const auto is_roomy = [](const KernelCode& code) {
      return code.most_threads && code.most_threads <= roomy_block && code.least_blocks.value_or(1) == 1 &&
             !code.most_registers;
    };
    const bool limits_nothing = is_roomy(before) && is_roomy(after) && before.least_blocks == after.least_blocks;
    found.push_back({{"launch_bounds", before.most_threads.value_or(0), after.most_threads.value_or(0), text},
                     limits_nothing ? 0 : weight_of_bounds});
  }

  void add_unrolling(std::vector<Weighed>& found) const {
    std::map<Strings, std::int64_t> copies_before;
    for (const LoopInCode& loop : loops_in_code(change_.before)) {
      for (const CodePart* part : loop.parts) {
        std::int64_t& copies = copies_before[older_.at(part->lines.front())];
        copies = std::max(copies, loop.copies);
      }
    }
    // Of the loops that have more copies than their lines had, that with the most new instructions.
    const std::map<SourceLine, std::int64_t> gained = gains(instructions_in);
    std::optional<LoopInCode> best;
    std::int64_t best_gain = 0;
    std::int64_t best_before = 0;
    for (const LoopInCode& loop : loops_in_code(change_.after)) {
      std::set<SourceLine> lines;
      for (const CodePart* part : loop.parts) {
        lines.insert(part->lines.front());
      }
      std::int64_t gain = 0;
      std::int64_t before = 0;
      for (const SourceLine& line : lines) {
        gain += gained.contains(line) ? gained.at(line) : 0;
        before = std::max(before, copies_before[newer_.at(line)]);
      }
      // In a loop that was unrolled already, a statement that does more looks like more copies of it.
      const bool is_doubtful = before > 1 && std::ranges::any_of(lines, [&](const SourceLine& line) {
                                 return line != loop.header && edited_.contains(line);
                               });
      if (is_doubtful || loop.copies <= std::max<std::int64_t>(before, 1) || gain <= best_gain) continue;
      best = loop;
      best_gain = gain;
      best_before = before;
    }
    const std::int64_t growth = total(change_.after, instructions_in) - total(change_.before, instructions_in);
    if (!best || growth <= 0 || 8 * best_gain < growth) return;

    bool stands_out = false;
    Reason reason{.kind = "unrolling", .text = ""};
    for (const auto& [count, unit] : {std::pair<Count, const char*>(count_of_operation(Operation::load), "loads"),
                                      {count_of_operation(Operation::store), "stores"},
                                      {instructions_in, "instructions"}}) {
      reason.before = total(change_.before, count);
      reason.after = total(change_.after, count);
      reason.text = fmt::format(
          "the loop at {} is {}unrolled {} times{} ({} -> {} {})", place(best->header), best_before > 0 ? "now " : "",
          best->copies, best_before > 1 ? fmt::format(", not {}", best_before) : "", reason.before, reason.after, unit);
      stands_out = 4 * reason.after >= 5 * reason.before && reason.after > reason.before;
      if (stands_out) break;
    }
    // It explains the other counts where it makes most of the growth.
    found.push_back({reason, stands_out && 2 * best_gain >= growth ? 1e9 : 1});
  }

  void add_operations(std::vector<Weighed>& found) const {
    const auto growth_of = [&](Operation operation) {
      return total(change_.after, count_of_operation(operation)) - total(change_.before, count_of_operation(operation));
    };
    for (const OperationRow& row : operation_rows) {
      const Count count = count_of_operation(row.operation);
      const std::int64_t before = total(change_.before, count);
      const std::int64_t after = total(change_.after, count);
      std::int64_t growth = after - before;
      // Each load and store brings the arithmetic for its address.
      if (row.operation == Operation::int64)
        growth -= 2 * std::max<std::int64_t>(growth_of(Operation::load) + growth_of(Operation::store), 0);
      if (growth < row.least_growth || static_cast<double>(growth) < row.least_share * static_cast<double>(before))
        continue;
      const std::string text = fmt::format("{} ({} -> {}{}){}", row.lead, before, after, row.unit, origin_of(count));
      found.push_back({{row.kind, before, after, text}, row.weight * static_cast<double>(growth)});
    }
  }

  void add_local_arrays(std::vector<Weighed>& found) const {
    const std::int64_t before = change_.before.code.local_bytes;
    const std::int64_t after = change_.after.code.local_bytes;
    // The arguments of printf lie there too.
    constexpr std::int64_t bytes_for_printf = 64;
    const std::int64_t printfs = total(change_.after, count_of_operation(Operation::printf));
    if (after <= before + (printfs > 0 ? bytes_for_printf : 0)) return;
    const std::string text = fmt::format(
        "an array or struct is in local memory ({} -> {} bytes); 'regblame explain' names the lines that use it",
        before, after);
    found.push_back({{"local_array", before, after, text}, weight_of_arrays});
  }

 private:
  std::string place(const SourceLine& line) const {
    const SourceLine shown = change_.shown_as(line);
    return fmt::format("{}:{}", shown.file, shown.line);
  }

  /// ", most from a.cu:12"
  std::string origin_of(const Count& count) const {
    std::multimap<std::int64_t, SourceLine, std::greater<>> lines;
    std::int64_t all = 0;
    for (const auto& [line, gain] : gains(count)) {
      lines.emplace(gain, line);
      all += gain;
    }
    if (lines.empty()) return {};
    const auto& [most, line] = *lines.begin();
    if (lines.size() == 1) return ", from " + place(line);
    if (2 * most > all) return ", most from " + place(line);
    return fmt::format(", from {}, {}{}", place(line), place(std::next(lines.begin())->second),
                       lines.size() > 2 ? fmt::format(" and {} more", lines.size() - 2) : "");
  }

  const CodeChange& change_;
  std::map<SourceLine, Strings> older_;
  std::map<SourceLine, Strings> newer_;  ///< an edited line has the tokens that it had
  std::set<SourceLine> edited_;
};

}  // namespace

Why why_of(const CodeChange& change, bool may_be_noise) {
  const CodeComparer comparer(change);
  std::vector<Weighed> found;
  comparer.add_launch_bounds(found);
  comparer.add_unrolling(found);
  comparer.add_operations(found);
  comparer.add_local_arrays(found);
  std::ranges::stable_sort(found, std::greater(), &Weighed::weight);
  Why why;
  for (Weighed& one : found) why.reasons.push_back(std::move(one.reason));
  if (!why.reasons.empty()) return why;

  const std::int64_t before = total(change.before, instructions_in);
  const std::int64_t after = total(change.after, instructions_in);
  const bool barely_differs = std::abs(after - before) <= std::max<std::int64_t>(before / 8, 4);
  if (barely_differs && may_be_noise) {
    why.otherwise = fmt::format(
        "the code barely differs ({} -> {} instructions); the allocator chose otherwise, and there is nothing to fix",
        before, after);
  } else if (barely_differs) {
    why.otherwise = fmt::format(
        "the counts barely differ ({} -> {} instructions); values live longer, or the allocator chose otherwise",
        before, after);
  } else {
    why.otherwise = fmt::format("no kind of instruction stands out ({} -> {} instructions in all)", before, after);
  }
  return why;
}

std::map<SourceLine, std::int64_t> gains_by_line(const CodeChange& change) {
  return CodeComparer(change).gains(instructions_in);
}

}  // namespace regblame::analysis
