#pragma once
// The declarations in one definition. What only looks like one hides a name, and so leaves it unknown.

#include "analysis/launch/preprocessor.hpp"

namespace regblame::analysis {

/// `words` has a blank before and after each.
bool is_among_words(const std::string& token, std::string_view words);

/// One top-level definition with its macros expanded, and the variables that it declares.
class Body {
 public:
  struct Variable {
    std::size_t at = 0;
    TokenRange scope{};
    Strings type{};        ///< empty for a parameter, also of a template, and for whatever else has no value here
    TokenRange initial{};  ///< with its brackets, but no "="
    bool is_constant = false;
    bool is_member = false;
  };

  explicit Body(Expanded expanded);

  Code code() const { return expanded_.tokens; }
  Code code(TokenRange range) const { return code().subspan(range.begin, range.end - range.begin); }
  const Expanded& expanded() const { return expanded_; }
  /// Empty past either end.
  const std::string& token(std::size_t at) const;
  /// Where the bracket around a token was opened; past the end for none.
  std::size_t opening_around(std::size_t at) const { return around_[at]; }

  /// Those of the innermost scope that has the name at that place; several where #if branches differ.
  std::vector<Variable> variables(const std::string& name, std::size_t place) const;

 private:
  std::optional<Variable> declared_at(std::size_t at) const;
  std::size_t start_of_statement(std::size_t at) const;
  std::size_t opening_closed_at(std::size_t closing) const;
  bool is_template_parameter(std::size_t at) const;

  Expanded expanded_;
  std::vector<std::size_t> around_;
  std::multimap<std::string, std::size_t> mentions_;
};

}  // namespace regblame::analysis
