#pragma once
// The files of the project that the model plays with.

#include <map>

#include "tests/support/random.hpp"

namespace regblame::model_test {

/// Texts by path.
using Tree = std::map<std::string, std::string>;

/// The build takes a flag from this header, which no unit includes.
inline constexpr const char* flag_header = "include/tuning.h";
/// Says which of the two stand-in compilers the build uses.
inline constexpr const char* toolkit_file = "toolkit.mk";
/// The build copies this source to `generated_source`, and compiles the copy.
inline constexpr const char* copied_source = "csrc/op.cu";
inline constexpr const char* generated_source = "build/op.cu";
inline constexpr const char* lock_file = "regblame.lock";

/// Which troubles a history has.
struct Features {
  bool local_flags = false;
  bool generated_header = false;
  bool other_checkouts = false;
  bool throw_away_directories = false;
  bool launch_sizes = false;
  bool toolkits = false;
  bool debug_builds = false;
  bool killed_compiles = false;
  bool generated_sources = false;
  bool flags_from_header = false;
  bool acceptances = false;
  bool cmake = false;
};

/// Any sixteen seeds in a row have every combination of the first four features, and each of the others.
Features features_of(unsigned seed);

/// All but the sources. `sh build.sh` builds it; with -k, it goes on after a failed compile and ends with status 0.
Tree first_files(const Features& features);

/// A source with two kernels and their launch sites.
std::string random_source(const Features& features, test::Random& random);

/// The sources that are compiled where they are.
Strings sources_of(const Tree& tree);

enum class FileKind { document, code, build_configuration };
FileKind kind_of(const std::string& path);

/// The paths of one kind that differ between two trees, or that only one has.
Strings differences(const Tree& one, const Tree& other, FileKind kind);

}  // namespace regblame::model_test
