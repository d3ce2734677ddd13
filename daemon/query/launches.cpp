#include "daemon/query/launches.hpp"

#include "analysis/history/comparison.hpp"

namespace regblame::daemon {

Launches::Launches(History& history)
    : history_(history),
      matcher_(history.contents().annotations.runs,
               {.measurement = [this](const Digest& identity) { return measurement(identity); },
                .kernels = [this](const Measurement& m) { return kernels_of(m); }},
               history.hints("", "")) {}

const Measurement* Launches::measurement(const Digest& identity) {
  return history_.query_store().measurement(identity);
}

Kernels Launches::kernels_of(const Measurement& m) const {
  return analysis::described(history_.query_store().reader().kernels(m.kernel_set), m, "", false);
}

void Launches::add_to(Kernel& kernel, const std::string& commit) {
  const Measurement* const m = measurement(kernel.measurement);
  if (m == nullptr) return;
  std::shared_ptr<const LaunchSites::Findings>& findings = in_source_[{m->identity, commit}];
  if (!findings) {
    const auto blobs = [&] {
      if (commit.empty()) return history_.workspace().blobs(m->inputs.items());
      const Blobs& all = history_.files(commit);
      Blobs own;
      for (const std::string& path : m->inputs.items()) {
        if (const auto blob = all.find(path); blob != all.end()) own.insert(*blob);
      }
      return own;
    };
    findings = history_.launch_sites().read(
        {.measurement = *m, .kernels = [&] { return kernels_of(*m); }, .blobs = blobs, .is_on_disk = commit.empty()},
        history_.workspace());
  }
  if (const auto found = findings->find(kernel.symbol); found != findings->end()) kernel.in_source = found->second;

  if (history_.contents().annotations.runs.empty()) return;
  const auto [in_run, is_new] = in_run_.try_emplace(m->identity);
  if (is_new) in_run->second = matcher_.launches_in(*m, kernels_of(*m));
  if (const auto found = in_run->second.find(kernel.symbol); found != in_run->second.end())
    kernel.in_run = found->second;
}

void Launches::add_to(Kernels& kernels, const std::string& commit) {
  for (Kernel& kernel : kernels) add_to(kernel, commit);
}

void Launches::add_to(analysis::Comparison& comparison, const analysis::Range& range) {
  for (analysis::Change& change : comparison.changes) {
    if (change.before) add_to(*change.before, range.from);
    if (change.after) add_to(*change.after, range.to);
  }
}

/// Each commit costs a listing of its tree. Past the first few, today's launches are used for those of the time.
void Launches::add_to(analysis::Blame& blame, const std::string& tip) {
  constexpr std::size_t most_commits = 24;
  std::set<std::string> listed;
  std::vector<std::reference_wrapper<analysis::Finding>> findings(blame.findings.begin(), blame.findings.end());
  findings.insert(findings.end(), blame.other_findings.begin(), blame.other_findings.end());
  for (analysis::Finding& finding : findings) {
    add_to(finding.current, tip);
    const std::string& bad = finding.attribution.bad;
    if (listed.size() < most_commits) listed.insert(bad);
    if (finding.after.measurement == finding.current.measurement || !listed.contains(bad)) {
      const bool has_its_name = finding.after.symbol == finding.current.symbol;
      if (has_its_name) finding.after.in_source = finding.current.in_source;
      finding.after.in_run = finding.current.in_run;
      finding.after.in_run.is_of_this_compile =
          finding.current.in_run.is_of_this_compile && finding.after.measurement == finding.current.measurement;
    } else {
      add_to(finding.after, bad);
    }
    if (finding.after.in_run.is_of_this_compile && listed.contains(bad))
      add_to(finding.before, finding.attribution.good);
  }
  for (analysis::NewKernel& added : blame.added) add_to(added.kernel, tip);
}

Strings Launches::with_runs_tied(Strings annotations) {
  std::optional<Kernels> today;
  for (std::string& line : annotations) {
    analysis::Annotations parsed;
    analysis::add_annotation(parsed, line);
    if (parsed.runs.empty() || !parsed.runs.front().tied_to.empty()) continue;
    if (!today) today = analysis::snapshot_of(history_.view(""), history_.loader("")).kernels;
    analysis::tie(parsed.runs.front(), *today, [this](const Digest& identity) { return measurement(identity); });
    line = analysis::annotation_of(parsed.runs.front());
  }
  return annotations;
}

}  // namespace regblame::daemon
