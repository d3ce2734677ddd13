#pragma once
// The format of exports and of pushed history; docs/internals.md describes it. It holds no command, no variable and no
// absolute path, so there is nothing in it that could be run.

#include <set>

#include "model/measurement.hpp"

namespace regblame::analysis {

inline constexpr std::size_t largest_export = std::size_t{200} << 20;

Digest identity_of(const BuildEntry& build_entry);

/// A compile that belongs to no state, or a replay that failed here, is of no use to anyone else.
bool is_shareable(const Measurement& measurement);

class ExportWriter {
 public:
  explicit ExportWriter(const Strings& annotations = {});
  void add(const Measurement& measurement, const Kernels& kernels);
  void add(const BuildEntry& build_entry);
  std::string finish();

 private:
  void write(const std::string& line);
  std::string name_of_list(const TextList& list);

  std::string text_;
  std::size_t lines_ = 0;
  Digest digest_;
  std::set<Digest> written_;
};

struct Import {
  std::vector<Record> records;
  std::vector<BuildEntry> build_entries;
  Strings annotations;
};

/// Takes several exports one after another too. Throws, with `name` and the line, on anything amiss.
Import parse_export(std::string_view text, const std::string& name);

}  // namespace regblame::analysis
