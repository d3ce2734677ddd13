#include <fmt/core.h>

#include <algorithm>

#include "cli/commands/commands.hpp"
#include "engines/doctor/compiler_check.hpp"
#include "engines/doctor/examination.hpp"
#include "output/format/json.hpp"
#include "output/format/terminal.hpp"

namespace regblame::cli {
namespace {

Json json_of_unit(const ExaminedUnit& unit) {
  return Json::object({{"build", unit.build},
                       {"source", unit.source},
                       {"measured", unit.measured},
                       {"headers", unit.headers ? Json::list(*unit.headers) : Json()}});
}

Json json_of_assumption(const Assumption& assumption) {
  return Json::object({{"code", assumption.code},
                       {"assumption", assumption.text},
                       {"holds", assumption.holds},
                       {"detail", Json::known(assumption.detail)}});
}

Exit try_compiler(const DoctorOptions& options) {
  if (!options.tree.empty()) throw std::runtime_error("give either a build tree or --compiler, not both");
  const CompilerCheck result = check_compiler(options.compiler);
  const auto broken_ones = static_cast<std::size_t>(std::ranges::count(result.assumptions, false, &Assumption::holds));
  if (options.format == Format::json) {
    print_json({{"compiler", result.program},
                {"toolchain", result.version},
                {"assumptions", Json::list(result.assumptions, json_of_assumption)}});
  } else {
    for (const Assumption& assumption : result.assumptions) {
      say((assumption.holds ? "holds: " : "FAILS: ") + assumption.text, assumption.holds ? Tone::plain : Tone::worse);
      for (const std::string& line : split(assumption.detail, "\n")) say("  " + line);
    }
    say(fmt::format("{}: {} of {} assumptions hold", result.version, result.assumptions.size() - broken_ones,
                    result.assumptions.size()),
        Tone::strong);
  }
  return broken_ones == 0 ? fine : cannot_tell;
}

}  // namespace

Exit run_doctor(Session& session, const DoctorOptions& options) {
  if (!options.compiler.empty()) return try_compiler(options);
  const Examination exam = examine(session, options.tree);
  const auto problems = static_cast<std::size_t>(std::ranges::count(exam.found, true, &Diagnosis::serious));
  if (options.format == Format::json) {
    print_json({{"root", session.project().root.string()},
                {"database", session.project().database.string()},
                {"problems", Json::list(exam.found,
                                        [](const Diagnosis& d) {
                                          return Json::object({{"code", d.code},
                                                               {"serious", d.serious},
                                                               {"message", d.text},
                                                               {"remedy", Json::known(d.remedy)}});
                                        })},
                {"units", Json::list(exam.units, json_of_unit)}});
  } else {
    for (const Diagnosis& diagnosis : exam.found) {
      say((diagnosis.serious ? "problem: " : "note: ") + diagnosis.text, diagnosis.serious ? Tone::worse : Tone::plain);
      if (!diagnosis.remedy.empty()) say("  " + diagnosis.remedy);
    }
    say(fmt::format("{}; history is in {}", problems == 0 ? "no problems" : count_of(problems, "problem"),
                    session.project().database.string()),
        Tone::strong);
  }
  return problems == 0 ? fine : cannot_tell;
}

}  // namespace regblame::cli
