#include "engines/explain/explain.hpp"

#include <algorithm>
#include "replay/tools.hpp"

namespace regblame::engines {

std::vector<Explanation> explain(replay::Evaluator& evaluator, const replay::Version& whole,
                                 const replay::Version& version, replay::Variation variation,
                                 const std::function<bool(const Kernel&)>& wanted) {
  const ReplayableUnit& unit = evaluator.unit();
  const bool debug = evaluator.meaning(variation.flags).debug;
  if (!debug) variation.flags.push_back(evaluator.toolchain().line_info_flag());
  const replay::MachineCode code = evaluator.machine_code(version, variation);
  const Trial& trial = code.evaluation.trial;
  if (!trial.errors.empty())
    throw std::runtime_error(unit.measurement.source + " does not compile:\n" + trial.errors.substr(0, 1500));

  Kernels kernels = code.evaluation.kernels;
  std::erase_if(kernels, std::not_fn(wanted));
  for (Kernel& kernel : kernels) kernel.debug = debug;
  const auto name_file = [&](const std::string& spelt) {
    const fs::path path = system::real_path(spelt);
    const auto inside = system::path_within(path.native(), code.root.native());
    if (!inside) return NamedFile{path.string(), std::nullopt};
    return NamedFile{*inside, evaluator.read(whole, {*inside}).texts[*inside].value_or("")};
  };
  const ToolRunner run = replay::tool_runner(unit.recipe.compiles.at(0).compiler);
  return evaluator.toolchain().target().explain(kernels, code.binary, run, name_file);
}

std::vector<Rise> rises_between(const Explanation& before, const Explanation& after) {
  std::map<std::string, std::vector<analysis::LineChange>> changes;
  for (const auto& [file, text] : before.texts) {
    if (after.texts.contains(file)) changes[file] = replay::line_changes(text, after.texts.at(file));
  }
  std::map<SourceLine, std::int64_t> old_counts;
  for (const LineCount& line : before.analysis.pressure) {
    if (const auto moved =
            analysis::line_after(static_cast<std::size_t>(line.location.line), changes[line.location.file])) {
      old_counts[{line.location.file, static_cast<std::int64_t>(*moved)}] = line.count;
    }
  }
  const std::int64_t old_peak = before.analysis.pressure.empty() ? 0 : before.analysis.pressure[0].count;
  std::vector<Rise> rises;
  for (const LineCount& line : after.analysis.pressure) {
    const MetricValue old = old_counts.contains(line.location) ? MetricValue(old_counts[line.location]) : std::nullopt;
    if (line.count > old.value_or(old_peak)) rises.push_back({line.location, old, line.count});
  }
  return rises;
}

}  // namespace regblame::engines
