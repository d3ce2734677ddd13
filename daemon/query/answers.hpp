#pragma once
// The answer to each question of protocol/questions.hpp.

#include "daemon/query/history.hpp"
#include "protocol/questions.hpp"

namespace regblame::daemon {

analysis::Snapshot answer(History& history, const protocol::Show& question);
analysis::Comparison answer(History& history, const protocol::Diff& question);
analysis::Attempts answer(History& history, const protocol::DiffAttempts& question);
analysis::KernelLog answer(History& history, const protocol::Log& question);
analysis::Blame answer(History& history, const protocol::FindBlame& question);
std::vector<analysis::ChangedFile> answer(History& history, const protocol::ListChanges& question);
analysis::RecordedSides answer(History& history, const protocol::FindRecordedSides& question);
std::vector<Record> answer(History& history, const protocol::ListCompiles& question);
std::vector<std::vector<Record>> answer(History& history, const protocol::FindCompiles& question);
std::vector<analysis::CleanBuildRecords> answer(History& history, const protocol::FindCleanBuilds& question);
Kernels answer(History& history, const protocol::AddLaunches& question);
analysis::Comparison answer(History& history, const protocol::CompareManifests& question);
std::vector<ReplayableUnit> answer(History& history, const protocol::Replayable& question);
analysis::Gaps answer(History& history, const protocol::FindGaps& question);
std::size_t answer(History& history, const protocol::AddReplay& question);
std::vector<Digest> answer(History& history, const protocol::Identities& question);
analysis::Export answer(History& history, const protocol::MakeExport& question);
analysis::Intake answer(History& history, const protocol::TakeImport& question);
std::size_t answer(History& history, const protocol::Annotate& question);
analysis::Overview answer(History& history, const protocol::GetOverview& question);
std::string answer(History& history, const protocol::NoteObjects& question);
std::size_t answer(History& history, const protocol::NoteCleanBuild& question);
std::size_t answer(History& history, const protocol::AddLog& question);
std::size_t answer(History& history, const protocol::CollectGarbage& question);

/// A measurement with its kernels of those architectures, and its recipe if this user may run that.
Record record_of(History& history, const Measurement& measurement, const std::string& arch);

/// How the sources that a measurement needs compiled first were compiled here.
std::vector<Invocation> input_compiles(History& history, const Measurement& measurement);

}  // namespace regblame::daemon
