#include "targets/nvidia/ptx.hpp"

#include <algorithm>

#include "model/text.hpp"
#include "targets/code_tally.hpp"

namespace regblame::targets::nvidia {
namespace {

bool is_one_of(const std::string& word, std::initializer_list<std::string_view> words) {
  return std::ranges::count(words, word) > 0;
}

/// From the parts of an opcode such as "ld.global.nc.f32".
void classify(Counted& instruction) {
  const Strings parts = split(instruction.opcode, ".:");
  if (parts.empty()) return;
  const std::string& name = parts.front();
  const auto has = [&](const char* part) { return std::ranges::count(parts, part) > 0; };
  const bool is_private = has("param") || has("local");
  const bool loads = !is_private && is_one_of(name, {"ld", "ldu", "ldmatrix", "tex", "tld4", "suld"});
  const bool stores = !is_private && is_one_of(name, {"st", "stmatrix", "atom", "red", "sust"});
  const bool computes = !is_private && !loads && !stores && !is_one_of(name, {"mov", "cvta", "selp"});

  std::vector<Operation>& operations = instruction.operations;
  if (loads) operations.push_back(Operation::load);
  if (stores) operations.push_back(Operation::store);
  if (computes && has("f64")) operations.push_back(Operation::fp64);
  if (computes && name != "cvt" && (has("s64") || has("u64") || (has("b64") && name == "shl")))
    operations.push_back(Operation::int64);
  if (is_one_of(name, {"div", "rem", "rcp"})) operations.push_back(Operation::division);
  const bool is_float = has("f16") || has("f16x2") || has("bf16") || has("f32") || has("f64");
  instruction.repeats_when_unrolled = loads || stores || (computes && is_float) || name == "shfl";
}

class PtxReader {
 public:
  void take(std::string_view whole) {
    const std::string_view line = trim(whole.substr(0, whole.find("//")));
    const Strings words = split(line, " \t,;");
    if (words.empty()) return;
    if (words[0] == ".file" && words.size() > 2) {
      files[words[1]] = file_in(whole);
    } else if (depth_ == 0) {
      take_heading(line, words);
    } else if (words[0] == ".loc") {
      take_location(words);
    } else if (words[0] == ".local") {
      functions.back().head.local_bytes +=
          std::clamp<std::int64_t>(to_integer(between(line, "[", "]").value_or("")).value_or(0), 0, 1 << 30);
    } else if (line.ends_with(':')) {
      functions.back().labels[std::string(line.substr(0, line.size() - 1))] = functions.back().instructions.size();
    } else {
      take_statement(words);
    }
    if (is_in_function_) {
      depth_ = std::max<std::ptrdiff_t>(depth_ + std::ranges::count(line, '{') - std::ranges::count(line, '}'), 0);
      if (depth_ == 0 && (line.ends_with('}') || line.ends_with(';'))) is_in_function_ = false;
    }
    is_in_call_ = is_in_call_ && !line.ends_with(';');
  }

  std::vector<AssemblyFunction> functions;
  std::map<std::string, std::string> files;

 private:
  /// clang gives the directory and the name apart.
  static std::string file_in(std::string_view line) {
    const Strings parts = split(line, "\"");
    if (parts.size() > 3) return parts[3].starts_with('/') ? parts[3] : parts[1] + "/" + parts[3];
    return parts.size() > 1 ? parts[1] : "";
  }

  void take_heading(std::string_view line, const Strings& words) {
    const bool is_kernel = std::ranges::count(words, ".entry") > 0;
    if (is_kernel || std::ranges::count(words, ".func") > 0) {
      // A function's result comes before its name, in parentheses.
      const std::size_t result = line.find(".func") == std::string_view::npos ? 0 : line.find(')') + 1;
      const Strings rest = split(line.substr(line.ends_with("()") ? 0 : result), " \t()");
      functions.push_back({.head = {.symbol = rest.empty() ? "" : rest.back()}, .is_kernel = is_kernel});
      is_in_function_ = true;
      is_in_call_ = false;
      lines_.clear();
    }
    if (!is_in_function_ || words.size() < 2) return;
    KernelCode& head = functions.back().head;
    if (words[0] == ".minnctapersm") head.least_blocks = to_integer(words[1]);
    if (words[0] == ".maxnreg") head.most_registers = to_integer(words[1]);
    if (words[0] == ".maxntid" || words[0] == ".reqntid") {
      head.most_threads = 1;
      for (std::size_t axis = 1; axis < std::min<std::size_t>(words.size(), 4); ++axis)
        *head.most_threads *= std::clamp<std::int64_t>(to_integer(words[axis]).value_or(1), 1, largest_block);
    }
  }

  /// ".loc FILE LINE COLUMN, function_name NAME, inlined_at FILE LINE COLUMN"
  void take_location(const Strings& words) {
    if (words.size() < 4) return;
    lines_ = {{words[1], to_integer(words[2]).value_or(0)}};
    if (const auto at = std::ranges::find(words, "inlined_at"); words.end() - at > 3) {
      std::vector<SourceLine> callers = chains_[join({at + 1, at + 4}, " ")];
      if (callers.empty()) callers = {{at[1], to_integer(at[2]).value_or(0)}};
      constexpr std::ptrdiff_t deepest = 64;
      lines_.insert(lines_.end(), callers.end() - std::min(std::ssize(callers), deepest), callers.end());
    }
    chains_[join({words.begin() + 1, words.begin() + 4}, " ")] = lines_;
  }

  void take_statement(Strings words) {
    std::erase_if(words, [](const std::string& word) { return word == "{" || word == "}" || word.starts_with('@'); });
    if (words.empty() || words[0].starts_with('.')) return;
    std::vector<Counted>& instructions = functions.back().instructions;
    if (!is_in_call_) {
      if (words[0].front() < 'a' || words[0].front() > 'z') return;
      Counted& instruction = instructions.emplace_back(Counted{.opcode = words[0], .lines = lines_});
      classify(instruction);
      if (words[0].starts_with("bra")) instruction.branch_target = words.back();
      is_in_call_ = words[0].starts_with("call");
      words.erase(words.begin());
    }
    // A call goes on for several lines. Its first word outside parentheses is what it calls.
    const auto callee = std::ranges::find_if(words, [](const std::string& word) { return !word.starts_with('('); });
    if (!is_in_call_ || callee == words.end() || !instructions.back().callee.empty()) return;
    instructions.back().callee = *callee;
    instructions.back().operations.push_back(*callee == "vprintf" ? Operation::printf : Operation::call);
  }

  std::ptrdiff_t depth_ = 0;
  bool is_in_function_ = false;
  bool is_in_call_ = false;
  std::vector<SourceLine> lines_;
  std::map<std::string, std::vector<SourceLine>> chains_;  ///< of each place, as it was last seen
};

}  // namespace

std::vector<KernelCode> read_ptx(std::string_view text, const UserFile& user_file) {
  PtxReader reader;
  for (const std::string_view line : lines_of(text)) reader.take(line);
  // A line has its file's number, and the files are listed anywhere.
  return tally_kernels(reader.functions, [&](const std::string& number) -> std::optional<std::string> {
    return reader.files.contains(number) ? user_file(reader.files.at(number)) : std::nullopt;
  });
}

}  // namespace regblame::targets::nvidia
