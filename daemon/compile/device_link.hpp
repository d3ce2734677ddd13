#pragma once
// A device link gives each of its units a second, final measurement, whose inputs are those of all its objects.

#include "daemon/compile/job.hpp"
#include "daemon/stores.hpp"
#include "daemon/workspace.hpp"

namespace regblame::daemon {

/// As much of the measurements that such a link would give as makes their compile_key().
std::vector<Measurement> planned_link(std::vector<LinkPart> parts, const TextList& link_flags);

/// `parts` are the sources that the command compiled itself. The other objects are known by their content, not their
/// names, since an object may be older than its source. `failure` is the linker's error, if it gave one.
std::vector<Record> link_records(const Job& job, const Measurement& common, const Report& report,
                                 std::vector<LinkPart> parts, const std::string& failure, CompileStore& compile_store,
                                 Workspace& workspace);

/// Asks for the compiles whose objects link_records() reads.
void probe_for_link(const Job& job, const Report& report, Probes& probes);

}  // namespace regblame::daemon
