#pragma once
// Reduces a unit's files to what some kernels can reach, by name. Every line keeps its number. It parses nothing, so
// a reduced source counts only once a compile of it has given the kernels' known metrics.

#include <map>

#include "model/kernel.hpp"

namespace regblame::analysis {

/// By path.
using SourceTexts = std::map<std::string, std::string>;

/// The names in a kernel's own: its function's, and those in its template arguments.
Strings words_in_name(const std::string& symbol);

/// A lambda or a loop has no name by which its kernel could be asked for.
bool can_be_named(const std::string& symbol);

/// Blanks the kernels of the same names that take another number of parameters. Returns whether some name is still
/// that of several.
bool drop_other_overloads(SourceTexts& texts, const Kernels& kernels);

/// A line that has these kernels compiled, whoever launches them.
std::string line_that_keeps(const Kernels& kernels, bool has_overloads);

/// Blanks host code, explicit instantiations, and whatever `words` do not lead to. What one version needs stays in all,
/// so that their lines can be mixed.
void reduce_sources(std::vector<SourceTexts>& versions, const Strings& words);

}  // namespace regblame::analysis
