#pragma once
// The answer to each question of protocol/questions.hpp.

#include "daemon/query/history.hpp"
#include "protocol/questions.hpp"

namespace regblame::daemon {

core::Snapshot answer(History& history, const protocol::Show& question);
core::Comparison answer(History& history, const protocol::Diff& question);
core::KernelLog answer(History& history, const protocol::Log& question);
core::Blame answer(History& history, const protocol::FindBlame& question);
std::vector<core::ChangedFile> answer(History& history, const protocol::ListChanges& question);
core::RecordedSides answer(History& history, const protocol::FindRecordedSides& question);
std::vector<core::Record> answer(History& history, const protocol::ListCompiles& question);
std::vector<std::vector<core::Record>> answer(History& history, const protocol::FindCompiles& question);
std::vector<core::CleanBuildRecords> answer(History& history, const protocol::FindCleanBuilds& question);
core::Kernels answer(History& history, const protocol::AddLaunches& question);
core::Comparison answer(History& history, const protocol::CompareManifests& question);
std::vector<core::ReplayableUnit> answer(History& history, const protocol::Replayable& question);
core::Gaps answer(History& history, const protocol::FindGaps& question);
std::size_t answer(History& history, const protocol::AddReplay& question);
std::vector<core::Digest> answer(History& history, const protocol::Identities& question);
core::Export answer(History& history, const protocol::MakeExport& question);
core::Intake answer(History& history, const protocol::TakeImport& question);
std::size_t answer(History& history, const protocol::Annotate& question);
core::Overview answer(History& history, const protocol::GetOverview& question);
std::string answer(History& history, const protocol::NoteObjects& question);
std::size_t answer(History& history, const protocol::NoteCleanBuild& question);
std::size_t answer(History& history, const protocol::AddLog& question);
std::size_t answer(History& history, const protocol::CollectGarbage& question);

/// A measurement with its kernels of those architectures, and its recipe if this user may run that.
core::Record record_of(History& history, const core::Measurement& measurement, const std::string& arch);

/// How the sources that a measurement needs compiled first were compiled here.
std::vector<core::Invocation> input_compiles(History& history, const core::Measurement& measurement);

}  // namespace regblame::daemon
