#pragma once
// One compile of one unit, keyed by what it read and not by the commit that was checked out.

#include "model/digest.hpp"
#include "model/directories.hpp"
#include "model/file_kinds.hpp"
#include "model/report.hpp"

namespace regblame::inline model {

enum class Origin { built, scanned, replayed, logged };

/// What a compile made.
enum class Made {
  machine_code,
  ptx,          ///< as it was asked to: there are no metrics, and none are missing
  failed_link,  ///< the metrics are those that the linker gave before it failed
};

/// As `content`, `build_files` or `build_config`: the revision that was compiled is not known, so no tree matches it.
inline constexpr Digest unmatchable{0, 1};

struct Measurement {
  std::int64_t time = 0;  ///< nanoseconds since 1970
  std::string build;
  std::string source;  ///< relative to the root where it lies there; empty for a log that names none
  std::string output;
  TextList flags;       ///< portable
  TextList link_flags;  ///< of the device link and the other objects in it
  std::string toolchain;

  TextList inputs;     ///< the paths that a commit must hold, sorted
  Digest content;      ///< the sum of their file_digest()s
  TextList generated;  ///< "DIGEST PATH" of each input that no commit holds, sorted by path
  Digest build_files;  ///< the sum of the build files' file_digest()s
  std::string head;

  Origin origin = Origin::built;
  Stage stage = Stage::final;
  bool imported = false;
  bool commit_only = false;  ///< it holds for `head` alone, whatever the files are
  std::string problem;       ///< why there are no metrics, or why they belong to no revision

  // Where storage keeps the rest. Equal sets of kernels have one number.
  std::int64_t kernel_set = 0;
  std::int64_t recipe = 0;
  Digest identity;

  /// The sum of `no_build_config` and the file_digest()s of all files that may hold a flag; for a replay, that of the
  /// compile whose command it used. The first release did not record it.
  std::optional<Digest> build_config;
  Digest build_code;     ///< of the build files without their comments
  std::string checkout;  ///< the root in which it was made; empty for an import, and where that is not known
  Made made = Made::machine_code;
  TextList build_scripts;  ///< "DIGEST PATH", by file_digest(), of each shell script that names its compiler or a flag
  TextList architectures;  ///< of its kernels, sorted; storage fills them in
  std::int64_t milliseconds =
      0;  ///< the longest that it has taken here, since a cache hit says nothing; 0 if not known
  /// The sum of the file_digest()s of all tracked sources and headers, since any of them may go into a generated file.
  /// Only a compile that reads such a file has it.
  std::optional<Digest> code;
  bool in_scratch = false;  ///< it was made on this machine by the user's own command, in a clean scratch checkout
};

/// Keeps a build configuration apart from the digest of build files, where a project has no other script.
inline constexpr Digest no_build_config{1, 0};

/// What its build configuration gave a compile: its flags, and the content of its generated inputs.
Digest outcome_of_build_config(const Measurement& measurement);

/// Whether an input is made inside the project or its build tree, as opposed to lying outside.
bool reads_generated_files(const Measurement& measurement);
bool is_outside(std::string_view generated_path);

/// For a build entry, which knows only the name of an output.
bool is_ptx_file(std::string_view output);

/// Equal for measurements of which only the newer need be kept. The metrics are part of it: they stand in for the
/// toolkit's and the system's headers, which are never read.
Digest identity_of(const Measurement& measurement, const Kernels& kernels);

/// Equal for compiles of one source with the same flags, toolchain and inputs, wherever and whenever they were made.
Digest compile_key(const Measurement& measurement);

/// Whether the same files would give the same metrics under both.
bool same_flags_and_toolchain(const Measurement& one, const Measurement& other);

/// The generated inputs that both read under one file name, wherever they lay, with different content.
Strings generated_differences(const Measurement& one, const Measurement& other);

std::string generated_entry(const Digest& content, std::string_view path);
std::string_view generated_path(std::string_view entry);
/// With no absolute path.
TextList portable_generated(const TextList& generated);

/// A directory through whose links a compile read the project's files, as in Bazel's tree. No commit holds it.
struct DirectoryAlias {
  std::string alias;
  std::string directory;  ///< that it leads to, from the root

  auto operator<=>(const DirectoryAlias&) const = default;
};

/// A compile, as it can be run again. Paths are absolute.
struct Invocation {
  std::string toolchain;  ///< its name in the registry
  std::string compiler;
  std::string directory;
  std::string source;
  Strings flags;
  Strings environment;  ///< NAME=VALUE, of the few variables that shape a compile
  std::vector<DirectoryAlias> aliases{};
  std::string cache{};  ///< the program in front of the compiler, such as ccache
};

/// How to make a measurement again. It never leaves this machine.
struct Recipe {
  std::int64_t user = 0;
  std::string machine;
  Directories directories;
  std::vector<Invocation> compiles;  ///< the unit's own comes first; the rest are linked with it
  std::optional<Strings> link_flags;
};

/// A measurement with all that belongs to it.
struct Record {
  Measurement measurement;
  Kernels kernels;
  std::optional<Recipe> recipe;
};

/// A relocatable object, as its device link needs to know it.
struct LinkPart {
  Record record;
  std::vector<DeviceFunction> functions;
  std::vector<Digest> input_digests;  ///< beside the measurement's inputs
};

/// What a build system said of one object, in one revision of the project.
struct BuildEntry {
  std::int64_t time = 0;
  std::string build;
  Digest build_files;  ///< or the build configuration, if the build had just run
  std::string source;
  std::string output;
  bool live = true;
  Digest flags;            ///< of its command, where that is known to be current; for a build configuration,
                           ///< outcome_of_build_config()
  std::string checkout{};  ///< `imported_checkout` for an import; empty if the first release stored it
};

inline constexpr const char* imported_checkout = "elsewhere";

}  // namespace regblame::model
