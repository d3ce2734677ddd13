// History on its way out and in.

#include "daemon/query/answers.hpp"

#include "analysis/exchange/exchange.hpp"
#include "daemon/query/launches.hpp"

namespace regblame::daemon {

std::vector<Digest> answer(History& history, const protocol::Identities&) {
  std::vector<Digest> found;
  for (const auto& m : history.contents().measurements) found.push_back(m->identity);
  for (const BuildEntry& build_entry : history.contents().build_entries)
    found.push_back(analysis::identity_of(build_entry));
  for (const std::string& line : history.contents().annotation_lines) found.push_back(digest_of(line));
  return found;
}

analysis::Export answer(History& history, const protocol::MakeExport& question) {
  std::set<Digest> known(question.known.begin(), question.known.end());
  // Two checkouts may have made the same measurement.
  const auto wanted = [&](const Digest& identity, const std::string& build) {
    return (question.scope.build.empty() || build == history.index().build()) && known.insert(identity).second;
  };
  analysis::Export made;
  Strings annotations;
  for (const std::string& line : history.contents().annotation_lines) {
    if (!analysis::is_shareable(line) || !known.insert(digest_of(line)).second) continue;
    annotations.push_back(line);
    made.identities.push_back(digest_of(line));
  }
  made.annotations = annotations.size();
  analysis::ExportWriter writer(annotations);
  const analysis::KernelLoader load = history.loader("");
  for (const auto& m : history.contents().measurements) {
    if (!analysis::is_shareable(*m) || !wanted(m->identity, m->build)) continue;
    writer.add(*m, load(*m));
    made.identities.push_back(m->identity);
    ++made.measurements;
  }
  for (const BuildEntry& build_entry : history.contents().build_entries) {
    if (!wanted(analysis::identity_of(build_entry), build_entry.build)) continue;
    writer.add(build_entry);
    made.identities.push_back(analysis::identity_of(build_entry));
  }
  made.text = writer.finish();
  if (made.text.size() > analysis::largest_export)
    throw std::runtime_error(
        "the export is larger than the limit of 200 MiB; share one --build at a time, or run 'regblame gc'");
  return made;
}

std::size_t answer(History& history, const protocol::Annotate& question) {
  const Strings annotations = Launches(history).with_runs_tied(question.annotations);
  return history.query_store().write([&](storage::Store& store) { return store.annotate(annotations); });
}

analysis::Intake answer(History& history, const protocol::TakeImport& question) {
  analysis::Import arrived = analysis::parse_export(question.text, question.name);
  // Another machine's clock must not make its measurements the newest for ever.
  const std::int64_t now = system::now();
  for (Record& record : arrived.records) record.measurement.time = std::min(record.measurement.time, now);
  for (BuildEntry& build_entry : arrived.build_entries) build_entry.time = std::min(build_entry.time, now);
  const Strings annotations = Launches(history).with_runs_tied(arrived.annotations);
  return history.query_store().write([&](storage::Store& store) {
    store.add(arrived.build_entries);
    return analysis::Intake{.measurements = store.add(arrived.records), .annotations = store.annotate(annotations)};
  });
}

}  // namespace regblame::daemon
