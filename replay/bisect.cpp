#include "replay/bisect.hpp"

#include <algorithm>

#include "core/names/name.hpp"
#include "replay/commit_search.hpp"

namespace regblame::replay {
namespace {

std::string label_of(const std::string& commit) {
  return commit.empty() ? "the working tree" : commit.substr(0, 7);
}

core::Attribution attribution_of(const Culprit& culprit, const system::Git& git) {
  core::Attribution attribution;
  attribution.cause.kind = core::CauseKind::source;
  attribution.good = culprit.good;
  attribution.bad = culprit.bad;
  core::Strings commits = culprit.candidates;
  attribution.uncommitted = std::erase(commits, "") > 0;
  const auto described = [](const system::CommitDetails& details) {
    return core::Commit{details.id, details.author, details.date, details.subject};
  };
  core::set_candidates(attribution, commits);
  commits.resize(attribution.described.size());
  std::ranges::transform(git.details(commits), attribution.described.begin(), described);
  if (commits.size() == 1 && !attribution.uncommitted) attribution.commit = attribution.described.at(0);
  if (!culprit.merged_in.empty()) attribution.merged_in = described(git.details({culprit.merged_in}).at(0));
  return attribution;
}

}  // namespace

Bisector::Bisector(Trials& trials, const system::Git& git, Version working, std::vector<core::PairRule> rules)
    : trials_(trials), git_(git), hints_{std::move(rules), {}}, versions_{{"", std::move(working)}} {}

const Version& Bisector::version_of(const std::string& commit) {
  return versions_.try_emplace(commit, Version{commit}).first->second;
}

core::Kernels Bisector::kernels_of(const Version& version, const std::string& what) {
  const core::Trial& trial = trials_.of(version, what);
  files_read_.insert(trial.files.begin(), trial.files.end());
  const core::ReplayableUnit& unit = trials_.compiler().unit();
  core::Kernels kernels = core::described(trial.kernels, unit.measurement, unit.variant, false);
  for (core::Kernel& kernel : kernels) kernel.source = trials_.source();
  return kernels;
}

core::Kernels Bisector::kernels_at(const std::string& commit) {
  const core::Trial& trial = trials_.of(version_of(commit), label_of(commit));
  if (!trial.errors.empty())
    throw std::runtime_error(label_of(commit) + " does not compile with the recorded command:\n" +
                             trial.errors.substr(0, 1500));
  return kernels_of(version_of(commit), label_of(commit));
}

std::optional<core::Kernel> Bisector::follow(const Version& version, const std::string& what) {
  const core::Kernels kernels = kernels_of(version, what);
  for (std::size_t at = 0; at < known_kernels_.size(); ++at) {
    const KnownKernel& known_kernel = known_kernels_[at];
    for (const core::KernelPair& pair : core::pair_kernels(kernels, known_kernel.kernels, hints_)) {
      if (pair.after != known_kernel.index) continue;
      // Under each name that it had, it can be recognised from there too.
      const auto same_name = [&](const KnownKernel& known) {
        return known.kernels[known.index].symbol == kernels[pair.before].symbol;
      };
      if (std::ranges::none_of(known_kernels_, same_name)) known_kernels_.push_back({kernels, pair.before});
      return kernels[pair.before];
    }
  }
  return std::nullopt;
}

core::Patch Bisector::patch_between(const std::string& good, const std::string& bad, core::Strings& files) {
  std::set<std::string> paths;
  for (const std::string& commit : {good, bad}) {
    std::ranges::copy_if(trials_.of(version_of(commit), label_of(commit)).files, std::inserter(paths, paths.end()),
                         [](const std::string& path) { return !path.starts_with('/'); });
  }
  const std::string source = trials_.source();
  std::vector<core::FileDiff> diffs;
  for (const std::string& path : paths) diffs.push_back({path, "", "", {}});
  const fs::path& root = trials_.compiler().scratch().root();
  for (core::FileDiff& diff : diffs) diff.after = system::read_file_if_present(root / diff.path).value_or("");
  trials_.of(version_of(good), label_of(good));
  const std::string former = trials_.source();
  // A source that was renamed is compared with what it was.
  for (core::FileDiff& diff : diffs)
    diff.before = system::read_file_if_present(root / (diff.path == source ? former : diff.path)).value_or("");
  std::erase_if(diffs, [&](const core::FileDiff& diff) {
    return (diff.before == diff.after && diff.path != source) || (former != source && diff.path == former);
  });
  for (core::FileDiff& diff : diffs) {
    diff.changes = trials_.compiler().scratch().diff(diff.before, diff.after);
    if (!diff.changes.empty()) files.push_back(diff.path);
  }
  return core::Patch(std::move(diffs));
}

void Bisector::find_lines(Bisection& result, const std::string& good, const std::string& bad) {
  core::Finding& finding = result.finding;
  const core::Patch patch = patch_between(good, bad, finding.attribution.cause.files);
  const auto value = [&](const core::Selection& selection) {
    Version version{good};
    for (auto& [path, text] : patch.apply(selection)) version.overlay[path] = std::move(text);
    const auto kernel =
        follow(version, std::to_string(selection.size()) + " of " + std::to_string(patch.pieces().size()) + " changes");
    return kernel ? value_of(*kernel, finding.metric) : std::nullopt;
  };
  core::Strings words;
  for (const core::Kernel* kernel : {&finding.before, &finding.after}) {
    const core::KernelName name = core::parse_name(kernel->symbol);
    words.push_back(name.leaf);
    // The code of a kernel such as for_each<run::lambda#1> is in what its arguments name.
    std::ranges::copy(core::split(core::join(name.arguments, ","), "<>(),:#* "), std::back_inserter(words));
  }
  result.lines =
      core::find_hunks(patch, words, value_of(finding.before, finding.metric).value_or(0),
                       value_of(finding.after, finding.metric).value_or(0), {value, [&] { return trials_.left(); }});
}

/// People look at the main line, so a hunk from a merged side gets the number that its line has in the merge.
void Bisector::renumber(Bisection& result, const std::string& bad, const std::string& merge) {
  Scratch& scratch = trials_.compiler().scratch();
  const auto text_at = [&](const std::string& commit, const std::string& path) {
    scratch.show(version_of(commit));
    return system::read_file_if_present(scratch.root() / path).value_or("");
  };
  for (core::Hunk& hunk : result.lines.hunks) {
    const std::string before = text_at(bad, hunk.file);
    hunk.line = core::line_after(hunk.line, scratch.diff(before, text_at(merge, hunk.file))).value_or(hunk.line);
  }
}

std::optional<Bisection> Bisector::run(const core::Kernel& kernel, core::Metric metric, std::optional<std::string> good,
                                       const std::string& bad, const core::Kernel* former) {
  known_kernels_ = {{kernels_at(bad), 0}};
  const std::string signature = core::parse_name(kernel.symbol).signature;
  const core::Kernels& newest = known_kernels_[0].kernels;
  std::size_t& index = known_kernels_[0].index;
  while (index < newest.size() && core::parse_name(newest[index].symbol).signature != signature) ++index;
  if (index == newest.size()) return std::nullopt;
  const core::Kernel current = newest[index];
  const core::Figure target = value_of(current, metric);
  if (!target) return std::nullopt;

  const auto kernel_at = [&](const std::string& commit) { return follow(version_of(commit), label_of(commit)); };
  const CommitOracle oracle{[&](const std::string& commit) {
                              const auto found = kernel_at(commit);
                              return found ? value_of(*found, metric) : std::nullopt;
                            },
                            [&](const std::string& path) { return files_read_.contains(path); }, version_of("").commit};
  if (!good) good = find_lower(git_, bad, *target, oracle);
  if (!good) return std::nullopt;
  kernels_at(*good);
  if (former != nullptr && !kernel_at(*good)) {  // history followed it through more steps than one comparison can
    const core::Kernels oldest = kernels_at(*good);
    const auto found = std::ranges::find(oldest, core::parse_name(former->symbol).signature,
                                         [](const core::Kernel& k) { return core::parse_name(k.symbol).signature; });
    if (found != oldest.end()) known_kernels_.push_back({oldest, static_cast<std::size_t>(found - oldest.begin())});
  }
  if (const core::Figure start = oracle.value(*good); !start || *start >= *target) return std::nullopt;

  const Culprit culprit = find_commit(git_, *good, bad, *target, oracle);
  Bisection result{{metric, kernel_at(culprit.good).value(), kernel_at(culprit.bad).value(), current,
                    core::Match::symbol, attribution_of(culprit, git_)},
                   {},
                   {}};
  const auto pairs = core::pair_kernels({&result.finding.before, 1}, {&result.finding.after, 1}, hints_);
  result.finding.match = pairs.empty() ? core::Match::renamed : pairs[0].match;
  if (culprit.complete && culprit.candidates.size() > 1)
    result.remarks.emplace_back("the commits in between do not compile, or lack the kernel");
  if (culprit.complete) find_lines(result, culprit.good, culprit.bad);
  if (!culprit.merged_in.empty()) renumber(result, culprit.bad, culprit.merged_in);
  return result;
}

}  // namespace regblame::replay
