#pragma once
// One version of a source or header, indexed once for all the units that read it.

#include <map>

#include "analysis/source/outline.hpp"

namespace regblame::analysis {

/// Tokens, by their numbers.
struct TokenRange {
  std::size_t begin = 0;
  std::size_t end = 0;
};

struct Outlined {
  std::string name;
  TokenRange range;
};

class SourceFile {
 public:
  explicit SourceFile(std::string text);
  SourceFile(const SourceFile&) = delete;
  SourceFile& operator=(const SourceFile&) = delete;

  std::size_t size() const { return text_.size(); }
  const std::vector<Token>& tokens() const { return tokens_; }
  const std::vector<TokenRange>& directives() const { return directives_; }
  /// Without the macros.
  const std::vector<Outlined>& definitions() const { return definitions_; }
  /// The numbers of the definitions by name. An enumeration is there under each of its names.
  const std::multimap<std::string_view, std::size_t>& by_name() const { return by_name_; }
  const std::set<std::string_view>& namespaces() const { return namespaces_; }

 private:
  std::string text_;
  std::vector<Token> tokens_;
  std::vector<TokenRange> directives_;
  std::vector<Outlined> definitions_;
  std::multimap<std::string_view, std::size_t> by_name_;
  std::set<std::string_view> namespaces_;
};

}  // namespace regblame::analysis
