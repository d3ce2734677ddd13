// export, import, push and pull.

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <random>
#include <thread>

#include "analysis/exchange/exchange.hpp"
#include "cli/commands/commands.hpp"
#include "cli/shared_history.hpp"
#include "output/format/json.hpp"
#include "output/format/terminal.hpp"

namespace regblame::cli {
namespace {

Exit tell(const Options& options, const analysis::Intake& counts, const std::string& sentence) {
  if (options.format == Format::json) {
    print_json({{"measurements", counts.measurements}, {"annotations", counts.annotations}});
    return fine;
  }
  std::string what = count_of(counts.measurements, "measurement");
  if (counts.annotations > 0)
    what += fmt::format(" and {} of run, bisect or a clean build", count_of(counts.annotations, "result"));
  say(fmt::format(fmt::runtime(sentence), what));
  return fine;
}

analysis::Intake take_in(Session& session, std::string text, const std::string& name) {
  return session.ask(protocol::TakeImport{.scope = session.whole_scope(), .text = std::move(text), .name = name});
}

/// Every build, unless --build names one.
analysis::Export export_of(Session& session, std::vector<Digest> known) {
  return session.ask(
      protocol::MakeExport{{.root = session.project().root, .build = session.options().build}, std::move(known)});
}

}  // namespace

Exit run_export(Session& session, const ExportOptions& options) {
  const analysis::Export made = export_of(session, {});
  if (options.file == "-") {
    fmt::print("{}", made.text);
    return fine;
  }
  system::replace_file(options.file, made.text);
  return tell(options, {made.measurements, made.annotations}, "exported {}");
}

Exit run_import(Session& session, const ImportOptions& options) {
  const std::string& file = options.file;
  const std::string name = file == "-" ? "the input" : file;
  std::string text = file == "-" ? system::read_all(STDIN_FILENO, name, analysis::largest_export)
                                 : system::read_file(file, analysis::largest_export);
  return tell(options, take_in(session, std::move(text), name), "took in {} not known before");
}

Exit run_pull(Session& session, const PullOptions& options) {
  SharedHistory shared(session.git(), options.remote);
  if (!shared.fetch()) note(fmt::format("'{}' has no history yet; 'regblame push' puts it there", shared.remote()));
  const auto own = session.ask(protocol::Identities{session.whole_scope()});
  const std::set<Digest> known(own.begin(), own.end());
  analysis::Intake added;
  bool refused = false;
  for (const auto& [name, identities] : shared.catalogue()) {
    if (std::ranges::all_of(identities, [&](const Digest& identity) { return known.contains(identity); })) continue;
    try {
      const analysis::Intake intake = take_in(session, shared.read(name), name + ".jsonl");
      added.measurements += intake.measurements;
      added.annotations += intake.annotations;
    } catch (const std::runtime_error& error) {
      note(fmt::format("left out: {}", error.what()));  // one bad file must not keep everyone from the rest
      refused = true;
    }
  }
  tell(options, added, "pulled {}");
  return refused ? cannot_tell : fine;
}

Exit run_push(Session& session, const PushOptions& options) {
  constexpr int most_attempts = 64;
  SharedHistory shared(session.git(), options.remote);
  std::minstd_rand jitter(static_cast<unsigned>(::getpid()));
  shared.fetch();
  for (int attempt = 1, unmoved = 0;; ++attempt) {
    std::vector<Digest> known;
    for (const auto& [name, identities] : shared.catalogue())
      known.insert(known.end(), identities.begin(), identities.end());
    const analysis::Export addition = export_of(session, std::move(known));
    const std::string complaint = addition.identities.empty() ? "" : shared.push(addition);
    if (complaint.empty()) return tell(options, {addition.measurements, addition.annotations}, "pushed {}");
    // If nobody else has pushed meanwhile, the refusal is meant.
    const std::string before = shared.tip();
    std::this_thread::sleep_for(std::chrono::milliseconds(50 + jitter() % 400));
    shared.fetch();
    unmoved = shared.tip() == before ? unmoved + 1 : 0;
    if (unmoved == 3 || attempt == most_attempts) throw std::runtime_error(complaint);
  }
}

}  // namespace regblame::cli
