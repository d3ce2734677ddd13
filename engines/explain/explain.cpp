#include "engines/explain/explain.hpp"

#include <algorithm>
#include "replay/tools.hpp"

namespace regblame::engines {

std::vector<Explanation> explain(replay::Compiler& compiler, const replay::Version& version,
                                 replay::Variation variation, const std::function<bool(const Kernel&)>& wanted) {
  const ReplayableUnit& unit = compiler.unit();
  const bool debug = compiler.meaning(variation).debug;
  if (!debug) variation.flags.push_back(compiler.toolchain().line_info_flag());
  compiler.prepare(version);
  const Trial trial = compiler.compile(variation);
  if (!trial.errors.empty())
    throw std::runtime_error(unit.measurement.source + " does not compile:\n" + trial.errors.substr(0, 1500));

  Kernels kernels = analysis::described(trial.kernels, unit.measurement, unit.variant, false);
  std::erase_if(kernels, std::not_fn(wanted));
  for (Kernel& kernel : kernels) kernel.debug = debug;
  const auto name_file = [&](const std::string& spelt) {
    const fs::path path = system::real_path(spelt);
    const auto inside = system::path_within(path.native(), compiler.scratch().root().native());
    if (!inside) return NamedFile{path.string(), std::nullopt};
    const fs::path whole = version.is_reduced ? compiler.scratch().project_root() / *inside : path;
    return NamedFile{*inside, system::read_file_if_present(whole).value_or("")};
  };
  return compiler.toolchain().target().explain(kernels, system::read_file_if_present(compiler.product()).value_or(""),
                                               replay::tool_runner(compiler.own().compiler), name_file);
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
