#pragma once
// The answer to each question of protocol/questions.hpp.

#include "daemon/query/history.hpp"
#include "protocol/questions.hpp"

namespace regblame::daemon {

core::Snapshot answer(History& history, const protocol::Show& question);
core::Comparison answer(History& history, const protocol::Diff& question);
core::KernelLog answer(History& history, const protocol::Log& question);
core::Blame answer(History& history, const protocol::FindBlame& question);
core::Comparison answer(History& history, const protocol::AgainstBase& question);
std::vector<core::ReplayableUnit> answer(History& history, const protocol::Replayable& question);
core::Gaps answer(History& history, const protocol::FindGaps& question);
std::size_t answer(History& history, const protocol::AddReplay& question);
std::vector<core::Digest> answer(History& history, const protocol::Identities& question);
core::Export answer(History& history, const protocol::MakeExport& question);
core::Intake answer(History& history, const protocol::TakeImport& question);
std::size_t answer(History& history, const protocol::Annotate& question);
core::Overview answer(History& history, const protocol::GetOverview& question);
std::string answer(History& history, const protocol::NoteObjects& question);
std::string answer(History& history, const protocol::NoteCleanBuild& question);
std::size_t answer(History& history, const protocol::AddLog& question);
std::size_t answer(History& history, const protocol::CollectGarbage& question);

/// Applies the pattern and the source, and counts what is left before it drops the unchanged.
void keep_asked_changes(core::Comparison& comparison, const protocol::Scope& scope, bool with_unchanged);

}  // namespace regblame::daemon
