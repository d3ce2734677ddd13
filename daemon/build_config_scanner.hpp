#pragma once
// The files of a working tree that may hold flags. For one thread at a time.

#include "daemon/working_files.hpp"

namespace regblame::daemon {

/// The files that may hold flags, as they are on disk.
struct BuildConfigState {
  Digest build_files;
  Digest build_code;
  Digest build_config;
  bool build_files_edited = false;  ///< one has changed since the time that was asked about
  bool build_config_edited = false;
};

/// One look at the files that may hold flags.
struct BuildConfigScan {
  std::int64_t began_at = 0;
  Strings globs;
  BuildConfigState state;
  system::FileStamp newest_build_file;
  system::FileStamp newest;
  Strings untracked;
  Blobs shell_scripts;
};

class BuildConfigScanner {
 public:
  BuildConfigScanner(const system::Git& git, WorkingFiles& files)
      : root_(git.root()), files_(files), untracked_(git, files.tracked()) {}

  /// `blobs`, if given, gets each file's id.
  const BuildConfigScan& scan(const Strings& globs, Blobs* blobs);
  /// The last scan, if it began after `since`; else a new one.
  const BuildConfigScan& scan_since(const Strings& globs, std::int64_t since);

  /// As Measurement::code. It is `unmatchable` if a file changed after `since`.
  Digest code_since(std::int64_t since);

  /// Of the shell scripts that the last scan saw, those that hold any of `words`, as Measurement::build_scripts.
  TextList scripts_naming(const Strings& words);

 private:
  using Entry = WorkingFiles::Entry;

  struct CodeScan {
    std::int64_t began_at = 0;
    Digest sum;
    system::FileStamp newest;
  };

  void refresh();
  CodeScan scan_code();

  const fs::path root_;
  WorkingFiles& files_;
  UntrackedScripts untracked_;
  std::size_t generation_ = 0;
  std::optional<std::pair<Strings, Strings>> flag_file_paths_;  ///< the globs, and the tracked files
  BuildConfigScan build_config_;
  CodeScan code_;
  std::map<Digest, TextList> scripts_naming_;  ///< by the build configuration and the words
};

}  // namespace regblame::daemon
