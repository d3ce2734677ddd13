#include "replay/explain.hpp"

#include <algorithm>

#include "targets/nvidia/cubin.hpp"

namespace regblame::replay {
namespace {

/// Names the user's files from the root, and keeps their text.
void adopt_lines(std::vector<core::Instruction>& code, const Compiler& compiler,
                 std::map<std::string, std::string>& texts) {
  std::map<std::string, std::string> names;
  for (core::Instruction& instruction : code) {
    for (core::SourceLine& location : instruction.lines) {
      const auto [name, is_new] = names.try_emplace(location.file);
      if (is_new) {
        const fs::path path = system::real_path(location.file);
        const auto inside = system::path_within(path.native(), compiler.scratch().root().native());
        name->second = inside.value_or(path.string());
        if (inside) texts[*inside] = system::read_file_if_present(path).value_or("");
      }
      location.file = name->second;
    }
  }
}

}  // namespace

std::vector<Explanation> explain(Compiler& compiler, const Version& version, Variation variation,
                                 const std::function<bool(const core::Kernel&)>& wanted) {
  const core::ReplayableUnit& unit = compiler.unit();
  const core::Invocation& own = unit.recipe.compiles.at(0);
  const bool debug = std::ranges::count(own.flags, "-G") + std::ranges::count(variation.flags, "-G") > 0;
  if (!debug)
    variation.flags.emplace_back(own.family == core::Family::nvcc ? "-lineinfo"
                                                                  : "-gpu=lineinfo");  // it changes no figure
  compiler.prepare(version);
  const core::Trial trial = compiler.compile(variation);
  if (!trial.errors.empty())
    throw std::runtime_error(unit.measurement.source + " does not compile:\n" + trial.errors.substr(0, 1500));

  const auto tool = compiler.find_tool("nvdisasm");
  const std::string cubin(core::cubin_for(system::read_file(compiler.product()), variation.arch));
  const fs::path file = compiler.scratch().file("explained.cubin");
  system::write_file(file, cubin);
  const system::Outcome lines = tool && !cubin.empty() ? system::run({{*tool, "-c", "-gi", file}}) : system::Outcome{};
  const system::Outcome life =
      tool && !cubin.empty() ? system::run({{*tool, "-c", "-plr", "-lrm", "count", file}}) : system::Outcome{};

  std::vector<Explanation> found;
  for (const core::Kernel& kernel : core::described(trial.kernels, unit.measurement, unit.variant, false)) {
    if (!wanted(kernel)) continue;
    Explanation& entry = found.emplace_back(Explanation{kernel, {}, {}});
    entry.kernel.debug = debug;
    std::vector<core::Instruction> code = core::parse_disassembly(lines.out, life.out, kernel.symbol);
    if (code.empty()) {
      entry.analysis.notes = {!tool ? "Source lines need nvdisasm, which is neither beside nvcc nor on PATH."
                                    : "nvdisasm gave no code for it" +
                                          (lines.err.empty() ? "." : ": " + lines.err.substr(0, lines.err.find('\n')))};
      continue;
    }
    adopt_lines(code, compiler, entry.texts);
    std::map<std::string, std::vector<std::string_view>> by_line;
    for (const auto& [name, text] : entry.texts) by_line[name] = core::lines_of(text);
    entry.analysis =
        core::analyse(kernel, code, core::marked_spills(cubin, kernel.symbol),
                      [&](const core::SourceLine& location) -> std::optional<std::string> {
                        const auto text = by_line.find(location.file);
                        if (text == by_line.end() || location.line < 1 || location.line > std::ssize(text->second))
                          return std::nullopt;
                        return std::string(text->second[static_cast<std::size_t>(location.line - 1)]);
                      });
    if (entry.analysis.pressure.empty())
      entry.analysis.notes.push_back(
          "nvdisasm gave no live registers for this code; one from the same toolkit as nvcc may.");
  }
  return found;
}

std::vector<Rise> rises_between(const Explanation& before, const Explanation& after, const Scratch& scratch) {
  std::map<std::string, std::vector<core::LineChange>> changes;
  for (const auto& [file, text] : before.texts) {
    if (after.texts.contains(file)) changes[file] = scratch.diff(text, after.texts.at(file));
  }
  std::map<core::SourceLine, std::int64_t> old_counts;
  for (const core::LineCount& line : before.analysis.pressure) {
    if (const auto moved =
            core::line_after(static_cast<std::size_t>(line.location.line), changes[line.location.file])) {
      old_counts[{line.location.file, static_cast<std::int64_t>(*moved)}] = line.count;
    }
  }
  const std::int64_t old_peak = before.analysis.pressure.empty() ? 0 : before.analysis.pressure[0].count;
  std::vector<Rise> rises;
  for (const core::LineCount& line : after.analysis.pressure) {
    const core::Figure old =
        old_counts.contains(line.location) ? core::Figure(old_counts[line.location]) : std::nullopt;
    if (line.count > old.value_or(old_peak)) rises.push_back({line.location, old, line.count});
  }
  return rises;
}

}  // namespace regblame::replay
