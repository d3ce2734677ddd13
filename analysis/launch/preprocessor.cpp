#include "analysis/launch/preprocessor.hpp"

#include <algorithm>
#include <utility>

#include "analysis/launch/expander.hpp"

namespace regblame::analysis {
namespace {

Strings words_in_line(std::span<const Token> line) {
  Strings words;
  for (const Token& token : line) {
    if (token.text != "\\") words.emplace_back(token.text);
  }
  return words;
}

/// One of the language's, the system's or the toolkit's, which keep to names of their own.
bool is_standard_header(const std::string& name) {
  constexpr std::string_view leads[] = {"cu", "hip/", "nv", "nccl", "thrust/", "sys/", "std", "cooperative_groups"};
  constexpr std::string_view others =
      " assert.h ctype.h dirent.h errno.h fcntl.h float.h inttypes.h limits.h math.h mma.h omp.h string.h time.h "
      "unistd.h ";
  return !contains(name, ".") || contains(others, " " + name + " ") ||
         std::ranges::any_of(leads, [&](std::string_view lead) { return name.starts_with(lead); });
}

/// The tokens of the "#define X" that directly follows that directive, if that is "#ifndef X".
std::span<const Token> default_after(const SourceFile& file, std::size_t number) {
  const std::vector<TokenRange>& all = file.directives();
  if (number + 1 >= all.size()) return {};
  const auto line_at = [&](std::size_t at) {
    return std::span(file.tokens()).subspan(all[at].begin, all[at].end - all[at].begin);
  };
  const std::span<const Token> test = line_at(number);
  const std::span<const Token> next = line_at(number + 1);
  const bool is_default = test.size() == 3 && next.size() >= 3 && test[1].text == "ifndef" &&
                          next[1].text == "define" && next[2].text == test[2].text;
  return is_default ? next : std::span<const Token>();
}

bool is_guard(const SourceFile& file, std::size_t number) {
  return default_after(file, number).size() == 3 && file.directives()[number].begin == 0 &&
         file.directives().back().end == file.tokens().size();
}

bool is_read_once(const SourceFile& file) {
  const auto says_once = [&](const TokenRange& line) { return file.tokens()[line.end - 1].text == "once"; };
  return is_guard(file, 0) || std::ranges::any_of(file.directives(), says_once);
}

std::string joined_path(const std::string& directory, const std::string& name) {
  Strings parts = split(directory, "/");
  for (const std::string& part : split(name, "/")) {
    if (part == ".." && !parts.empty()) {
      parts.pop_back();
    } else if (part != ".") {
      parts.push_back(part);
    }
  }
  return join(parts, "/");
}

}  // namespace

Preprocessor::Preprocessor(const UnitSources& unit) : unit_(unit) {
  for (const auto& [path, file] : unit.files) paths_by_name_.emplace(file_name(path), &path);
  read_all({});
  // The compiler came to these by a way that was not seen here, such as -include.
  Strings missed;
  for (const auto& [path, file] : unit.files) {
    if (!regions_.contains(file.get())) missed.push_back(path);
  }
  if (!missed.empty()) read_all(missed);
}

void Preprocessor::read_all(const Strings& first) {
  macros_.clear();
  regions_.clear();
  repeated_.clear();
  has_unread_library_ = false;
  for (const std::string& flag : unit_.flags) take_flag(flag);
  for (const std::string& path : first) read(path, Truth::perhaps, 0);
  read(unit_.source, Truth::yes, 0);
}

void Preprocessor::take_flag(const std::string& flag) {
  if (flag.starts_with("-U")) set(flag.substr(2), {}, Truth::yes);
  for (std::size_t at = 0; (at = flag.find("-D", at)) != std::string::npos; at += 2) {
    if (at > 0 && !contains("=, ", flag.substr(at - 1, 1))) continue;
    // One that is handed on to another tool, or that holds a list, is taken for no more than a hint.
    const bool is_plain = at == 0 && !contains(flag, ",");
    for (std::string text : split(flag.substr(at + 2), ",")) {
      const std::size_t equals = text.find('=');
      text = "#define " + (equals == std::string::npos ? text + " 1" : text.replace(equals, 1, " "));
      const std::vector<Token> line = tokens_of(text);
      if (line.size() < 3) continue;
      define(line, is_plain ? Truth::yes : Truth::perhaps, false);
    }
  }
}

void Preprocessor::set(const std::string& name, Macro macro, Truth state) {
  std::vector<Macro>& history = macros_[name];
  macro.since = ++moment_;
  const bool was_defined = !history.empty() && history.back().is_defined != Truth::no;
  if (state == Truth::perhaps && was_defined) {
    const Macro& former = history.back();
    const bool agrees =
        macro.is_defined == Truth::yes && former.body == macro.body && former.parameters == macro.parameters;
    macro.is_ambiguous = former.is_ambiguous || !agrees;
    if (!agrees) macro.body.insert(macro.body.end(), former.body.begin(), former.body.end());
    macro.is_defined = std::max(Truth::perhaps, std::min(former.is_defined, macro.is_defined));
  } else if (state == Truth::perhaps && macro.is_defined == Truth::yes) {
    // Where it is used, it is defined, unless a constant of that name takes its place.
    macro.is_defined = Truth::perhaps;
    macro.is_ambiguous = macro.is_ambiguous || std::ranges::any_of(unit_.files, [&](const auto& file) {
                           return file.second->by_name().contains(name);
                         });
  }
  history.push_back(std::move(macro));
}

/// `may_have_lost`: it is a default, and a value that was not seen here may have come first.
void Preprocessor::define(std::span<const Token> line, Truth state, bool may_have_lost) {
  // HIP's headers make macros of the words that are looked for.
  if (line[2].text == "__global__" || line[2].text == "__shared__" || line[2].text == "hipLaunchKernelGGL") return;
  Macro macro{.is_defined = Truth::yes, .body = words_in_line(line.subspan(3))};
  if (line.size() > 3 && line[3].text == "(" && line[3].text.data() == line[2].text.data() + line[2].text.size()) {
    const auto close = std::ranges::find(macro.body, ")");
    Strings& parameters = macro.parameters.emplace();
    std::copy_if(macro.body.begin(), close, std::back_inserter(parameters), is_name);
    if (close - macro.body.begin() > 3 && *(close - 1) == "." && !is_name(*(close - 4)))
      parameters.emplace_back("__VA_ARGS__");
    macro.body.erase(macro.body.begin(), close == macro.body.end() ? close : close + 1);
  }
  macro.is_ambiguous = may_have_lost && !macro.parameters;
  set(std::string(line[2].text), std::move(macro), state);
}

Preprocessor::Truth Preprocessor::is_defined(const std::string& name) const {
  if (const Macro* const macro = macro_at(name, moment_)) return macro->is_defined;
  if (name == "__cplusplus") return Truth::yes;
  if (name == "__CUDA_ARCH__" || name == "__HIP_DEVICE_COMPILE__" || name == "_WIN32" || name == "_MSC_VER")
    return Truth::no;
  return Truth::perhaps;  // the compiler may define it, or a header that is not read here
}

/// Whether the directive is the "#ifndef X" before a "#define X", and nothing else can have defined X.
bool Preprocessor::takes_default(const SourceFile& file, std::size_t directive) const {
  const std::span<const Token> line = default_after(file, directive);
  if (line.empty() || macro_at(std::string(line[2].text), moment_) != nullptr) return false;
  constexpr std::string_view reserved[] = {"_", "CU", "CCCL", "THRUST", "NV", "NCCL", "HIP", "INT", "UINT", "SIZE_MAX"};
  const bool is_reserved =
      std::ranges::any_of(reserved, [&](std::string_view lead) { return line[2].text.starts_with(lead); });
  const bool has_value = line.size() > 3;
  return !has_value || (unit_.is_whole && !has_unread_library_ && !is_reserved);
}

Preprocessor::Truth Preprocessor::condition(std::span<const Token> line) const {
  Strings words = words_in_line(line.subspan(2));
  const std::string_view kind = line[1].text;
  if (kind.ends_with("def")) words.insert(words.begin(), "defined");
  if (kind.ends_with("ndef")) words.insert(words.begin(), "!");
  Strings plain;
  for (std::size_t at = 0; at < words.size(); ++at) {
    const bool has_parentheses = at + 2 < words.size() && words[at + 1] == "(";
    const bool is_asked = words[at] == "defined" && at + 1 < words.size();
    const Truth truth = is_defined(words[is_asked ? at + (has_parentheses ? 2 : 1) : at]);
    if (is_name(words[at]) && truth == Truth::perhaps) {
      plain.emplace_back("__perhaps");
    } else if (is_asked) {
      plain.emplace_back(truth == Truth::yes ? "1" : "0");
    } else {
      plain.push_back(words[at]);
    }
    if (is_asked) at += has_parentheses ? 3 : 1;
  }
  const Names names{.value = [&](const std::string& name) {
    return is_defined(name) == Truth::no ? std::optional(Extent{}) : std::nullopt;
  }};
  const MetricValue value = evaluate_number(Expander(*this, moment_).expand(plain), names);
  if (!value) return Truth::perhaps;
  return *value != 0 ? Truth::yes : Truth::no;
}

void Preprocessor::include(const std::string& from, std::span<const Token> line, Truth state, int depth) {
  const std::string spelt = join(words_in_line(line.subspan(2)), "");
  if (spelt.size() < 3) return;
  const std::string name = spelt.substr(1, spelt.size() - 2);
  const std::string beside = joined_path(from.substr(0, from.size() - file_name(from).size()), name);
  if (spelt.starts_with('"') && unit_.files.contains(beside)) return read(beside, state, depth + 1);
  const std::string ending = "/" + joined_path("", replace_all(name, "../", ""));
  Strings found;
  for (auto [entry, end] = paths_by_name_.equal_range(file_name(name)); entry != end; ++entry) {
    if (("/" + *entry->second).ends_with(ending)) found.push_back(*entry->second);
  }
  if (found.empty() && !is_standard_header(name)) has_unread_library_ = true;
  for (const std::string& path : found) read(path, found.size() > 1 ? Truth::perhaps : state, depth + 1);
}

void Preprocessor::read(const std::string& path, Truth state, int depth) {
  constexpr int deepest = 200;
  const auto found = unit_.files.find(path);
  if (found == unit_.files.end() || depth > deepest) return;
  const SourceFile& file = *found->second;
  if (regions_.contains(&file)) {
    if (!is_read_once(file)) repeated_.insert(&file);
    return;
  }
  std::vector<Region>& regions = regions_[&file] = {{.first_token = 0, .state = state, .moment = moment_, .branch = 1}};
  struct Condition {
    Truth outer = Truth::no;
    Truth was_taken = Truth::no;
    std::size_t branch = 0;
  };
  std::vector<Condition> open;
  bool is_doubtful_default = false;
  for (std::size_t number = 0; number < file.directives().size(); ++number) {
    const auto [begin, end] = file.directives()[number];
    const std::span<const Token> line = std::span(file.tokens()).subspan(begin, end - begin);
    const std::string_view kind = line.size() > 1 ? line[1].text : "";
    if (kind.starts_with("if")) open.push_back({.outer = state});
    if (kind == "endif" && !open.empty()) {
      state = open.back().outer;
      open.pop_back();
    } else if ((kind.starts_with("if") || kind.starts_with("el")) && !open.empty()) {
      Condition& current = open.back();
      const bool is_decided =
          kind == "else" || current.outer == Truth::no || is_guard(file, number) || takes_default(file, number);
      const Truth holds = is_decided ? Truth::yes : condition(line);
      const Truth is_free = current.was_taken == Truth::no ? Truth::yes : Truth::perhaps;
      state = current.was_taken == Truth::yes ? Truth::no : std::min({current.outer, holds, is_free});
      current.was_taken = std::max(current.was_taken, holds);
      current.branch = end;
      is_doubtful_default = holds == Truth::perhaps && !default_after(file, number).empty();
    } else if (state != Truth::no && line.size() > 2) {
      if (kind == "define") define(line, state, std::exchange(is_doubtful_default, false));
      if (kind == "undef") set(std::string(line[2].text), {}, state);
      if (kind == "pragma" && line[2].text == "pop_macro" && line.size() > 4) {
        set(replace_all(line[4].text, "\"", ""), {.is_defined = Truth::perhaps, .is_ambiguous = true}, Truth::yes);
      }
      if (kind == "include") include(path, line, state, depth);
    }
    regions.push_back(
        {.first_token = end, .state = state, .moment = moment_, .branch = open.empty() ? 1 : open.back().branch});
  }
}

const Preprocessor::Macro* Preprocessor::macro_at(const std::string& name, std::size_t moment) const {
  const auto history = macros_.find(name);
  if (history == macros_.end()) return nullptr;
  const auto later = std::ranges::upper_bound(history->second, moment, {}, &Macro::since);
  return later == history->second.begin() ? nullptr : &*(later - 1);
}

const Preprocessor::Region& Preprocessor::region_at(const SourceFile& file, std::size_t token) const {
  static const Region unread;
  const auto regions = regions_.find(&file);
  if (regions == regions_.end()) return unread;
  return *(std::ranges::upper_bound(regions->second, token, {}, &Region::first_token) - 1);
}

Expanded Preprocessor::expand(const SourceFile& file, TokenRange range) const {
  Expanded expanded;
  auto next = std::ranges::lower_bound(file.directives(), range.begin, {}, &TokenRange::begin);
  for (std::size_t at = range.begin; at < range.end;) {
    const bool is_last = next == file.directives().end() || next->begin >= range.end;
    const std::size_t end = is_last ? range.end : next->begin;
    const Region& region = region_at(file, at);
    if (region.state != Truth::no && at < end) {
      Expander expander(*this, region.moment);
      std::ranges::move(expander.expand(words_in_line(std::span(file.tokens()).subspan(at, end - at))),
                        std::back_inserter(expanded.tokens));
      expanded.branches.resize(expanded.tokens.size(), region.state == Truth::yes ? 0 : region.branch);
      expanded.is_whole = expanded.is_whole && expander.is_whole();
    }
    at = is_last ? range.end : (next++)->end;
  }
  return expanded;
}

std::set<std::string, std::less<>> Preprocessor::macros_leading_to(
    const std::set<std::string, std::less<>>& words) const {
  std::multimap<std::string_view, const std::string*> users;
  std::vector<std::string_view> waiting(words.begin(), words.end());
  std::set<std::string, std::less<>> found;
  for (const auto& [name, history] : macros_) {
    for (const Macro& macro : history) {
      for (const std::string& token : macro.body) {
        if (macros_.contains(token) || words.contains(token)) users.emplace(token, &name);
      }
      const bool launches = std::search_n(macro.body.begin(), macro.body.end(), 3, "<") != macro.body.end();
      const bool pastes = std::search_n(macro.body.begin(), macro.body.end(), 2, "#") != macro.body.end();
      if ((launches || pastes) && found.insert(name).second) waiting.emplace_back(name);
    }
  }
  while (!waiting.empty()) {
    auto [user, end] = users.equal_range(waiting.back());
    waiting.pop_back();
    for (; user != end; ++user) {
      if (found.insert(*user->second).second) waiting.emplace_back(*user->second);
    }
  }
  return found;
}

}  // namespace regblame::analysis
