#pragma once
// A file that comes or goes can change a compile that does not read it, by hiding a header of its name or by
// answering a __has_include. No list of a compile's inputs shows that, so it goes by the names of files.

#include <map>
#include <set>

#include "model/measurement.hpp"

namespace regblame::analysis {

/// File names, with no directory.
using FileNames = std::set<std::string>;
/// A tree's paths, by their file names.
using PathsByName = std::map<std::string, std::set<std::string>>;

/// The headers that a source names. It may take in more than the preprocessor would.
struct HeaderNames {
  FileNames all;
  FileNames probed;  ///< those that it gives to __has_include
};
HeaderNames header_names_in(std::string_view source);

/// Equal for trees in which the same paths have those names. A compile that asks for no others finds the same files in
/// both.
Digest digest_of_namesakes(const FileNames& names, const PathsByName& tree);

/// For two compiles of one command that fit the same tree and read different files, where their sources are not at
/// hand: whether `m` was made while a file that `other` read was not there.
bool lacks_a_file_of(const Measurement& m, const Measurement& other);

}  // namespace regblame::analysis
