#include "analysis/launch/expander.hpp"

#include <algorithm>

namespace regblame::analysis {
namespace {

/// Only parentheses protect a macro's argument. The last of `count` takes the rest.
std::vector<Code> macro_arguments(Code code, std::size_t count) {
  std::vector<Code> arguments;
  std::size_t start = 0;
  int depth = 0;
  for (std::size_t at = 0; at < code.size(); ++at) {
    if (code[at] == "(") ++depth;
    if (code[at] == ")") --depth;
    if (code[at] != "," || depth > 0 || arguments.size() + 1 >= count) continue;
    arguments.push_back(code.subspan(start, at - start));
    start = at + 1;
  }
  arguments.push_back(code.subspan(start));
  arguments.resize(std::max<std::size_t>(count, 1));
  return arguments;
}

}  // namespace

Strings Preprocessor::Expander::substitute(const Macro& macro, Code arguments) {
  const Strings parameters = macro.parameters.value_or(Strings{});
  const std::vector<Code> values = macro_arguments(arguments, parameters.size());
  const Strings& body = macro.body;
  const auto is_paste = [&](std::size_t at) { return at + 1 < body.size() && body[at] == "#" && body[at + 1] == "#"; };
  Strings text;
  bool pastes = false;
  for (std::size_t at = 0; at < body.size(); ++at) {
    if (is_paste(at)) {
      pastes = true;
      ++at;
      continue;
    }
    Strings piece{body[at]};
    if (body[at] == "#") {
      piece = {"\"\""};
      ++at;
    } else if (const auto parameter = std::ranges::find(parameters, body[at]); parameter != parameters.end()) {
      const Code value = values[static_cast<std::size_t>(parameter - parameters.begin())];
      piece = pastes || is_paste(at + 1) ? Strings(value.begin(), value.end()) : expand(value);
    }
    const bool joins = pastes && !piece.empty() && !text.empty() && is_word_character(text.back()[0]);
    if (joins) text.back() += piece.front();
    text.insert(text.end(), piece.begin() + (joins ? 1 : 0), piece.end());
    pastes = false;
  }
  return text;
}

Strings Preprocessor::Expander::expand(Code code) {
  constexpr std::size_t most_work = 2'000'000;
  constexpr std::size_t deepest = 64;
  work_ += code.size() + 1;
  if (work_ > most_work || depth_ == deepest) {
    is_whole_ = false;
    return {uncertain_token};
  }
  ++depth_;
  Strings text;
  for (std::size_t at = 0; at < code.size(); ++at) {
    const std::string& name = code[at];
    const Macro* const macro = is_name(name) ? preprocessor_.macro_at(name, moment_) : nullptr;
    const bool is_called = at + 1 < code.size() && code[at + 1] == "(" && macro != nullptr && macro->parameters &&
                           closing_of(code, at + 1) < code.size();
    if (macro == nullptr || macro->is_defined == Truth::no || (macro->parameters && !is_called) ||
        std::ranges::count(open_, name) > 0) {
      text.push_back(name);
      continue;
    }
    if (macro->is_ambiguous) {
      if (macro->parameters && contains(join(macro->body, ""), "<<<")) is_whole_ = false;
      // A kernel or a variable that it names is then used in a way that is not understood.
      open_.push_back(name);
      for (std::string& token : expand(macro->body)) {
        if (is_name(token)) text.insert(text.end(), {uncertain_token, std::move(token)});
      }
      open_.pop_back();
      text.emplace_back(uncertain_token);
      continue;
    }
    Code arguments;
    if (is_called) {
      const std::size_t close = closing_of(code, at + 1);
      arguments = code.subspan(at + 2, close - at - 2);
      at = close;
    }
    const Strings substituted = substitute(*macro, arguments);
    open_.push_back(name);
    std::ranges::move(expand(substituted), std::back_inserter(text));
    open_.pop_back();
  }
  --depth_;
  return text;
}

}  // namespace regblame::analysis
