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
    bool is_template_parameter = false;
  };

  explicit Body(Expanded expanded);

  Code code() const { return expanded_.tokens; }
  Code code(TokenRange range) const { return code().subspan(range.begin, range.end - range.begin); }
  const Expanded& expanded() const { return expanded_; }
  /// Empty past either end.
  const std::string& token(std::size_t at) const;
  /// Where the bracket around a token was opened; past the end for none.
  std::size_t opening_around(std::size_t at) const { return around_[at]; }

  /// Where that bracket is closed; past the end if it is not.
  std::size_t closing(std::size_t opening) const {
    return opening < code().size() ? partners_[opening] : code().size();
  }
  std::size_t start_of_statement(std::size_t at) const { return statements_[at]; }
  /// Whether all of these tokens are compiled wherever the one at `place` is.
  bool is_compiled_with(TokenRange range, std::size_t place) const;

  /// The places of a name, in order.
  std::span<const std::size_t> mentions(const std::string& name, TokenRange range) const;
  /// Those of the innermost scope that has the name at that place; several where #if branches differ.
  std::vector<Variable> variables(const std::string& name, std::size_t place) const;

 private:
  std::optional<Variable> declared_at(std::size_t at) const;
  std::size_t brace_around(std::size_t at) const;
  bool looks_like_declarator(std::size_t at) const;
  bool is_template_parameter(std::size_t at) const;

  Expanded expanded_;
  std::vector<std::size_t> around_;
  std::vector<std::size_t> partners_;  ///< of each bracket, the other one
  std::vector<std::size_t> statements_;
  std::map<std::string, std::vector<std::size_t>> mentions_;
  /// By name, and then by the start of their scope. Filled for the names that are asked about.
  mutable std::map<std::string, std::multimap<std::size_t, Variable>> variables_;
};

}  // namespace regblame::analysis
