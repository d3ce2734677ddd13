#include <fmt/format.h>

#include "cli/commands/commands.hpp"
#include "engines/tune/search.hpp"
#include "engines/tune/timed_search.hpp"
#include "output/commands/tuning.hpp"
#include "output/format/progress.hpp"
#include "output/text/wording.hpp"

namespace regblame::cli {
namespace {

std::string patch_of(const analysis::SourceTexts& texts, const std::vector<analysis::TextEdit>& edits) {
  std::string patch;
  for (const auto& [path, text] : analysis::with_edits(texts, edits))
    patch += replay::unified_diff(path, texts.at(path), text);
  return patch;
}

void finish(const TuneOptions& options, const std::string& patch, Json::Members members) {
  if (!options.patch.empty() && !patch.empty()) system::write_file(options.patch, patch);
  if (!options.patch.empty() && patch.empty()) note(options.patch + " is not written, since no file is to be edited");
  if (options.format == Format::json)
    return print_json_object(Json::object(members).add({{"patch", Json::known(patch)}}));
  if (patch.empty()) return;
  say("");
  print_patch(patch);
  say(options.patch.empty() ? "To make the edit, run again with --patch FILE, and then 'git apply FILE'."
                            : "To make the edit: git apply " + shell_word(options.patch),
      Tone::faint);
}

void tune_by_compiling(Session& session, const TuneOptions& options) {
  constexpr std::size_t compiles_for_a_kernel = 6;
  const auto most_compiles = static_cast<std::size_t>(options.max_compiles);
  Session::require_history(session.ask(protocol::GetOverview{session.scope()}).build);
  session.require_source();
  Kernels kernels = session.ask(protocol::Show{session.scope(options.pattern), "", true}).kernels;
  if (kernels.empty()) kernels = subject_of(session, options.pattern).value_or(Subject{}).kernels;
  if (kernels.empty()) session.fail_unreplayable(options.pattern);
  kernels = kernels_to_tune(
      session, kernels, options.pattern.empty() ? std::max<std::size_t>(most_compiles / compiles_for_a_kernel, 1) : 1);

  Progress progress;
  replay::CompilePool pool(session.project().root, session.project().trial_cache(),
                           {.announce = [&](std::size_t number, const std::string& what) {
                             progress.show(fmt::format("compile {}: {}", number, what));
                           }});
  std::vector<analysis::Tuning> tunings;
  std::vector<analysis::TextEdit> edits;
  analysis::SourceTexts texts;
  for (const Kernel& kernel : kernels) {
    const TuneLimits limits{.most_compiles = most_compiles / kernels.size(),
                            .jobs = static_cast<std::size_t>(options.jobs)};
    const analysis::Tuning& tuning =
        tunings.emplace_back(tune(session, pool, subject_for(session, kernel), kernel, limits));
    edits.insert(edits.end(), tuning.edits.begin(), tuning.edits.end());
    texts.insert(tuning.texts.begin(), tuning.texts.end());
  }
  progress.clear();
  for (const analysis::Tuning& tuning : options.format == Format::text ? tunings : std::vector<analysis::Tuning>{}) {
    if (tuning.kernel.symbol != tunings.front().kernel.symbol) say("");
    print_tuning(tuning);
  }
  finish(options, patch_of(texts, edits),
         {{"compiles", pool.compiles()}, {"kernels", Json::list(tunings, json_of_tuning)}, {"timing", Json()}});
}

}  // namespace

Exit run_tune(Session& session, const TuneOptions& options) {
  if (options.build_command.empty() != options.program.empty())
    throw std::runtime_error("to time it, give both: regblame tune --command BUILD -- PROGRAM ARGUMENTS");
  session.budget();
  if (options.program.empty()) {
    tune_by_compiling(session, options);
    return fine;
  }

  const auto announce = [](const std::string& step) { complain("regblame: " + step); };
  announce("building a copy of the working tree");
  TestBench bench(session, options.build_command, options.program);
  const ProgramRun first = bench.run_program();
  if (first.run.kernels.empty()) {
    note("nothing was timed: " +
         (first.problems.empty() ? "the program launched no kernel, as when there is no GPU" : first.problems.front()) +
         (first.failure.empty() ? "" : "; " + first.failure));
    tune_by_compiling(bench.session(), options);
    return fine;
  }
  if (!first.failure.empty()) throw std::runtime_error("with no change, " + first.failure);
  const analysis::Timing timing = tune_by_time(bench, first, options.pattern, announce);
  if (timing.kernels.empty())
    throw std::runtime_error("none of the kernels that take its time " +
                             std::string(options.pattern.empty() ? "" : "matches, and ") +
                             "was compiled by that command for this GPU");
  if (options.format == Format::text) print_timing(timing);
  finish(options, patch_of(timing.texts, timing.edits),
         {{"compiles", Json()}, {"kernels", Json::array()}, {"timing", json_of_timing(timing)}});
  return fine;
}

}  // namespace regblame::cli
