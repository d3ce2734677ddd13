// Fills the current, empty git repository with COMMITS commits and their measurements: 200 units of 400 inputs and
// ten kernels each, on two architectures, with two units changed in each commit.

#include <fmt/core.h>

#include <algorithm>
#include <random>

#include "storage/store.hpp"
#include "system/git.hpp"

namespace {

using namespace regblame;

constexpr std::size_t unit_count = 200;
constexpr std::size_t header_count = 2000;

std::string header_path(std::size_t number) {
  return fmt::format("include/part{}/header{}.cuh", number % 40, number);
}
std::string source_path(std::size_t unit) {
  return fmt::format("src/unit{}.cu", unit);
}

/// The units of a commit. Only the first has them all.
std::vector<std::size_t> units_changed_in(std::size_t commit) {
  std::vector<std::size_t> units{commit * 7 % unit_count, (commit * 7 + 101) % unit_count};
  if (commit == 0) units.clear();
  while (commit == 0 && units.size() < unit_count) units.push_back(units.size());
  return units;
}

/// Returns the ids of the headers, then for each commit those of its sources and its own.
Strings make_commits(const system::Git& git, std::size_t commits) {
  std::string stream;
  std::size_t mark = 0;
  const auto file = [&](const std::string& path) {
    const std::string text = fmt::format("// {}\n", ++mark);
    stream += fmt::format("blob\nmark :{0}\ndata {1}\n{2}\nget-mark :{0}\n", mark, text.size(), text);
    return fmt::format("M 100644 :{} {}\n", mark, path);
  };
  for (std::size_t commit = 0; commit < commits; ++commit) {
    std::string changes;
    for (std::size_t header = 0; commit == 0 && header < header_count; ++header) changes += file(header_path(header));
    for (const std::size_t unit : units_changed_in(commit)) changes += file(source_path(unit));
    stream += fmt::format(
        "commit refs/heads/main\nmark :{0}\ncommitter Bench <bench@example.invalid> {1} +0000\ndata "
        "6\nChange\n{2}\nget-mark :{0}\n",
        ++mark, 1'500'000'000 + commit, changes);
  }
  Strings ids = split(git.output({"fast-import", "--quiet"}, stream), "\n");
  git.output({"checkout", "-q", "main"});
  git.output({"gc", "-q"});
  return ids;
}

Record first_record(std::size_t unit, const Strings& ids) {
  Record record;
  Strings inputs{source_path(unit)};
  for (std::size_t at = 0; at < 399; ++at) {
    const std::size_t header = (unit * 9 + at * 3) % header_count;
    record.measurement.content += file_digest(inputs.emplace_back(header_path(header)), ids[header]);
  }
  std::ranges::sort(inputs);
  Measurement& m = record.measurement;
  std::tie(m.build, m.source, m.output, m.toolchain) =
      std::tuple("build", source_path(unit), source_path(unit) + ".o", "nvcc 13.0.88");
  m.inputs = TextList(inputs);
  for (std::size_t at = 0; at < 20; ++at) {
    Kernel& kernel = record.kernels.emplace_back();
    for (const Metric id : version_1_metrics) kernel[id] = 0;
    kernel.symbol = fmt::format("_ZN6solver12kernel{:03}_{:02}IfLi4EEEvPT_PKS1_ii", unit, at % 10);
    kernel.arch = at < 10 ? "sm_80" : "sm_90";
    kernel[metric::registers] = 32;
    kernel[metric::launch_bound].reset();
  }
  return record;
}

}  // namespace

int main(int count, char** words) {
  const auto commits = static_cast<std::size_t>(count > 1 ? to_integer(words[1]).value_or(1) : 10'000);
  const Strings ids = make_commits(system::Git(fs::current_path()), commits);
  fs::create_directories(".git/regblame");
  storage::Store store(".git/regblame/history.db", true);
  std::vector<Record> units;
  for (std::size_t unit = 0; unit < unit_count; ++unit) units.push_back(first_record(unit, ids));
  std::mt19937 random(1);
  std::vector<Record> batch;
  for (std::size_t commit = 0, next = header_count; commit < commits; ++commit, ++next) {
    const std::vector<std::size_t> changed = units_changed_in(commit);
    const std::string& head = ids[next + changed.size()];
    for (const std::size_t unit : changed) {
      units[unit].kernels[random() % 20][metric::registers] = 16 + random() % 200;
      Measurement& m = batch.emplace_back(units[unit]).measurement;
      m.content += file_digest(m.source, ids[next++]);
      std::tie(m.head, m.time) = std::tuple(head, static_cast<std::int64_t>(commit));
    }
    if (batch.size() >= 2000 || commit + 1 == commits) store.add(std::exchange(batch, {}));
  }
}
