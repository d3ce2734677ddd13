#include "analysis/launch/source_file.hpp"

#include <algorithm>

namespace regblame::analysis {

SourceFile::SourceFile(std::string text) : text_(std::move(text)), tokens_(tokens_of(text_)) {
  for (std::size_t at = 0; at < tokens_.size(); ++at) {
    if (tokens_[at].text == "#") {
      directives_.push_back({at, at + directive(std::span(tokens_).subspan(at)).size()});
      at = directives_.back().end - 1;
    } else if (at > 0 && tokens_[at - 1].text == "namespace") {
      namespaces_.insert(tokens_[at].text);
    }
  }
  const auto token_at = [&](std::size_t offset) {
    const auto start_of = [](const Token& token) { return token.text.data(); };
    return static_cast<std::size_t>(std::ranges::lower_bound(tokens_, text_.data() + offset, {}, start_of) -
                                    tokens_.begin());
  };
  for (Definition& definition : outline(text_)) {
    if (!definition.is_macro())
      definitions_.push_back({std::move(definition.name), {token_at(definition.begin), token_at(definition.end)}});
  }
  for (std::size_t number = 0; number < definitions_.size(); ++number) {
    const auto [begin, end] = definitions_[number].range;
    by_name_.emplace(definitions_[number].name, number);
    // Enumerators, and the later names of "const int a = 1, b = 2;".
    const auto is_enum = [&](const Token& token) { return token.text == "enum"; };
    const bool has_enumerators =
        std::any_of(&tokens_[begin], &tokens_[begin] + std::min<std::size_t>(end - begin, 3), is_enum);
    for (std::size_t at = begin + 1; at + 1 < end; ++at) {
      const std::string_view before = tokens_[at - 1].text;
      if (before == "{" && !has_enumerators) break;
      const bool has_value = tokens_[at + 1].text == "=" || tokens_[at + 1].text == "{" || tokens_[at + 1].text == "(";
      if (has_enumerators ? before == "{" || before == "," : before == "," && has_value)
        by_name_.emplace(tokens_[at].text, number);
    }
  }
}

}  // namespace regblame::analysis
