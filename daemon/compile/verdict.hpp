#pragma once
// The budget's say in one compile.

#include "analysis/history/answers.hpp"
#include "daemon/compile/job.hpp"
#include "daemon/workspace.hpp"

namespace regblame::daemon {

/// Adds the budget's errors and warnings. An error, or a budget file that cannot be read, fails the compile.
void add_judgement(protocol::Verdict& verdict, const Job& job, Kernels& kernels,
                   const std::function<void(Kernels&)>& add_launches, Workspace& workspace);

/// For sources that are compiled and not measured. Empty unless a budget is thereby not held.
std::string unmeasured_warning(const Job& job, const Strings& sources, const std::string& reason, Workspace& workspace);

/// By REGBLAME_NOTIFY, else by regblame.toml.
bool wants_notes(const Job& job, Workspace& workspace);
/// Of the kernels that both compiles of a unit have, those whose metrics differ.
std::vector<analysis::Change> changes_between(const Kernels& before, const Kernels& after);
std::string notes_on_changes(const Job& job, const std::vector<analysis::Change>& changes, Workspace& workspace);

/// A diagnostic with that text, or nothing where those sources have no budget.
std::string said_under_budget(const Job& job, const Strings& sources, const std::string& text, Workspace& workspace);

}  // namespace regblame::daemon
