#pragma once
// From a finished compile to its records. Nothing is stored or worded here.

#include "daemon/compile/dependencies.hpp"
#include "daemon/stores.hpp"
#include "daemon/workspace.hpp"

namespace regblame::daemon {

/// What the compiler said of each source.
struct SourceReports {
  std::vector<Report> reports;
  std::vector<Dependencies> dependencies;
};

/// Some of it takes another compile. The answer is void if a probe is wanted after it.
SourceReports reports_of_sources(const Job& job, const Report& whole, CompileStore& store, Probes& probes);

/// A relocatable object, which a later link will look up by its content.
struct MadeObject {
  Digest content;
  std::string path;
  LinkPart part;
};

struct SkippedSource {
  std::string source;
  std::string reason;
  bool has_metrics = false;
};

struct MeasuredCompile {
  std::vector<Record> records{};
  std::size_t first_final = 0;  ///< the records before it are of objects that the same command went on to link
  std::vector<MadeObject> objects{};
  std::vector<SkippedSource> skipped{};

  std::span<const Record> final_records() const { return std::span(records).subspan(first_final); }
};

MeasuredCompile measure_compile(const Job& job, const Report& whole, const SourceReports& sources, CompileStore& store,
                                Workspace& workspace);

/// What all the measurements of one command share.
Measurement common_part(const Job& job, Workspace& workspace);
/// Set for a build in a scratch checkout: the root of the user's own.
std::string original_checkout(const Job& job);

}  // namespace regblame::daemon
