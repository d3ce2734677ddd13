#include "replay/backfill.hpp"

#include <algorithm>

namespace regblame::replay {

std::string first_error(std::string_view output) {
  const core::Strings lines = core::split(output, "\r\n");
  const auto error = std::ranges::find_if(
      lines, [](const std::string& line) { return core::contains(core::lowercase(line), "error"); });
  return lines.empty() ? "it gave no message"
                       : core::plain_line(error != lines.end() ? *error : lines.back()).substr(0, 300);
}

core::Record replay_at(Compiler& compiler, const std::string& commit, std::vector<core::Trial>& earlier,
                       bool& compiled) {
  compiler.prepare({commit});
  const auto known = std::ranges::find_if(earlier, [&](const core::Trial& trial) { return compiler.holds(trial); });
  compiled = known == earlier.end();
  const core::Trial trial = compiled ? compiler.compile({}) : *known;
  if (compiled && trial.errors.empty()) earlier.push_back(trial);
  return record_of_replay(compiler.unit(), compiler.scratch(), commit, trial);
}

core::Record record_of_replay(const core::ReplayableUnit& unit, const Scratch& scratch, const std::string& commit,
                              const core::Trial& trial) {
  core::Record record{unit.measurement, trial.kernels, std::nullopt};
  core::Measurement& m = record.measurement;
  m.time = system::now();
  m.milliseconds = 0;
  m.head = commit;
  m.origin = core::Origin::replayed;
  m.commit_only = !trial.errors.empty();
  m.problem = m.commit_only ? "it does not compile with today's command: " + first_error(trial.errors) : "";
  core::Strings inputs;
  std::map<std::string, core::Digest> generated;
  for (std::size_t at = 0; at < trial.files.size(); ++at) {
    const std::string& file = trial.files[at];
    if (!file.starts_with('/') && !scratch.is_generated(file)) {
      inputs.push_back(file);
      continue;
    }
    const core::Folders& folders = unit.recipe.folders;
    generated[system::path_within(file, folders.build_tree) ? fs::path(file).lexically_relative(folders.root).string()
                                                            : file] = trial.contents[at];
  }
  core::Strings entries;
  for (const auto& [path, content] : generated) entries.push_back(core::generated_entry(content, path));
  m.inputs = core::TextList(std::move(inputs));
  m.generated = core::TextList(std::move(entries));
  return record;
}

}  // namespace regblame::replay
