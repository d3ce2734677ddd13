#include "replay/record.hpp"

#include <algorithm>

namespace regblame::replay {

std::string first_error(std::string_view output) {
  Strings lines = split(output, "\r\n");
  std::erase(lines, advice_on_variables);
  const auto error =
      std::ranges::find_if(lines, [](const std::string& line) { return contains(lowercase(line), "error"); });
  return lines.empty() ? "it gave no message" : plain_line(error != lines.end() ? *error : lines.back()).substr(0, 300);
}

Record record_of_replay(const ReplayableUnit& unit, const std::string& commit, const Evaluation& evaluation) {
  const Trial& trial = evaluation.trial;
  Record record{unit.measurement, trial.kernels, std::nullopt};
  Measurement& m = record.measurement;
  m.time = system::now();
  m.milliseconds = 0;
  m.head = commit;
  m.origin = Origin::replayed;
  m.commit_only = !trial.errors.empty();
  m.problem = m.commit_only ? "it does not compile with today's command: " + first_error(trial.errors) : "";
  Strings inputs;
  std::map<std::string, Digest> generated;
  for (std::size_t at = 0; at < trial.files.size(); ++at) {
    const std::string& file = trial.files[at];
    if (!file.starts_with('/') && !evaluation.generated.contains(file)) {
      inputs.push_back(file);
      continue;
    }
    const Directories& directories = unit.recipe.directories;
    generated[system::path_within(file, directories.build_tree)
                  ? fs::path(file).lexically_relative(directories.root).string()
                  : file] = trial.contents[at];
  }
  Strings entries;
  for (const auto& [path, content] : generated) entries.push_back(generated_entry(content, path));
  m.inputs = TextList(std::move(inputs));
  m.generated = TextList(std::move(entries));
  return record;
}

}  // namespace regblame::replay
