#pragma once
// A rough map of C++ source: where its top-level definitions lie. It parses nothing, so it is used only
// to weigh evidence and to choose what to try first; verdicts come from the compiler.

#include <set>

#include <map>
#include <span>

#include "model/tokens.hpp"

namespace regblame::analysis {

/// A function, type, variable or macro at namespace level.
struct Definition {
  std::string name;
  std::size_t first_line = 0;
  std::size_t last_line = 0;
  Strings tokens;
  // As offsets into the source.
  std::size_t begin = 0;
  std::size_t body = 0;  ///< its first brace, or its end if it has none
  std::size_t end = 0;

  bool is_macro() const { return tokens.front() == "#"; }
};

/// In order of their lines.
std::vector<Definition> outline(std::string_view source);

/// It launches a kernel, and holds no device code of its own.
bool is_launching_function(const Definition& definition);

/// For each definition, by its name, the tokens that may name others.
using NameUses = std::multimap<std::string_view, std::span<const std::string>>;

/// `names`, and those of all definitions that they lead to.
std::set<std::string> names_reached(std::set<std::string> names, const NameUses& uses);

/// The names that follow a type, and that a value, a size or the end of the statement follows.
std::set<std::string> declared_in(const Strings& tokens);

/// From 0 to 1: how much of two definitions is the same, their own names aside.
double likeness(const Definition& one, const Definition& other);

}  // namespace regblame::analysis
