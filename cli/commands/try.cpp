#include <fmt/core.h>

#include <algorithm>

#include "cli/commands/commands.hpp"
#include "engines/tune/search.hpp"
#include "engines/tune/sweep.hpp"
#include "engines/what_if.hpp"
#include "output/commands/tuning.hpp"
#include "output/format/progress.hpp"
#include "output/text/diagnostics.hpp"
#include "output/text/records.hpp"
#include "output/text/wording.hpp"
#include "replay/record.hpp"
#include "replay/reduced_source.hpp"

namespace regblame::cli {
namespace {

struct Variant {
  std::string flags;
  Kernels kernels;
  std::string error;
};

struct Tried {
  std::vector<Variant> variants;
  std::optional<analysis::CureCandidate> advice;
  Strings notes;
};

void try_flags(const TryOptions& options, const Subject& subject, const std::function<replay::Version()>& reduced,
               replay::Evaluator& evaluator, Tried& tried) {
  const analysis::Pattern pattern(options.pattern);
  const bool one_arch =
      std::ranges::count(subject.kernels, subject.kernels[0].arch, &Kernel::arch) == std::ssize(subject.kernels);
  Progress progress;
  for (const std::string& flags : options.with) {
    progress.show("compiling with " + flags);
    const replay::Variation variation = variation_of(flags, subject.unit, one_arch ? subject.kernels[0].arch : "");
    const bool can_be_reduced = replay::reduction_holds_under(evaluator, variation, subject.kernels[0].arch);
    const replay::Evaluation evaluation = evaluator.evaluate(can_be_reduced ? reduced() : subject.version, variation);
    const Trial& trial = evaluation.trial;
    Kernels kernels = evaluation.kernels;
    std::erase_if(kernels, [&](const Kernel& kernel) { return !pattern.matches(kernel.symbol); });
    pattern.keep_named(kernels, &Kernel::symbol);
    analysis::copy_launches(subject.kernels, kernels);
    if (evaluator.meaning(variation.flags).relocatable && !subject.unit.recipe.link_flags) {
      for (Kernel& kernel : kernels) kernel.stage = Stage::before_link;
      tried.notes.push_back(
          fmt::format("with {} the counts are from before the device link, which may raise them", flags));
    }
    const bool bounded =
        std::ranges::any_of(kernels, [](const Kernel& kernel) { return kernel[metric::launch_bound].has_value(); });
    if (const auto remark = bounded ? evaluator.toolchain().remark_on_bounds(flags) : std::nullopt)
      tried.notes.push_back(*remark);
    if (kernels.empty() && trial.errors.empty())
      tried.notes.push_back(fmt::format("with {} there is no such kernel", flags));
    tried.variants.push_back(
        {flags, std::move(kernels), trial.errors.empty() ? "" : replay::first_error(trial.errors)});
  }
}

void try_caps(Session& session, const Subject& subject, const replay::Version& reduced, replay::Evaluator& evaluator,
              Tried& tried) {
  const Kernel& kernel = subject.kernels[0];
  for (const TriedCap& cap : sweep(evaluator, reduced, kernel, session.block_size(kernel)))
    tried.variants.push_back({.flags = cap.flag, .kernels = {cap.kernel}, .error = ""});
  if (subject.kernels.size() > 1)
    tried.notes.push_back(fmt::format("swept the worst of {} kernels that match", subject.kernels.size()));
}

void add_advice(const analysis::Tuning& tuning, Tried& tried) {
  if (tuning.is_confirmed) tried.advice = tuning.candidates.front();
  std::ranges::copy(conclusion_of(tuning), std::back_inserter(tried.notes));
  if (tuning.is_confirmed)
    tried.notes.push_back("For the edit as a patch: regblame tune " + shell_word(brief_name(tuning.kernel)));
}

Table table_of(Session& session, const std::vector<Variant>& variants, Format format) {
  const Kernel& first = variants.at(0).kernels.at(0);
  Table table{{{"kernel", Content::name}, {"flags", Content::answer}, {"arch"}}};
  add_metric_columns(table.columns, first);
  table.columns.insert(
      table.columns.end(),
      {{"threads", Content::number}, {occupancy_title(first), Content::number}, {"occupancy", Content::number}});
  std::map<std::string, std::vector<std::vector<Cell>>> by_kernel;
  for (const Variant& variant : variants) {
    for (const Kernel& kernel : variant.kernels) {
      auto& rows = by_kernel[analysis::parse_name(kernel.symbol).signature];
      const analysis::BlockSize block = session.block_size(kernel);

      std::vector<Cell> row{rows.empty() || format == Format::csv ? name_of(kernel) : "", variant.flags, kernel.arch};
      for (const Metric metric : analysis::metrics_of(first)) row.push_back(change_cell(nullptr, &kernel, metric));
      add_occupancy_cells(row, kernel, block, format);
      rows.push_back(std::move(row));
    }
  }
  for (auto& [name, rows] : by_kernel) std::ranges::move(rows, std::back_inserter(table.rows));
  return table;
}

}  // namespace

Exit run_try(Session& session, const TryOptions& options) {
  if (!options.compiler.empty()) return run_try_compiler(session, options);
  if (options.pattern.empty() && session.options().source.empty())
    throw std::runtime_error("give a PATTERN or --source; see 'regblame try --help'");
  session.require_source();
  if (options.with.empty() && !options.sweep)
    throw std::runtime_error("give --with FLAGS, --sweep or --compiler PATH; see 'regblame try --help'");
  const auto subject = subject_of(session, options.pattern);
  if (!subject) session.fail_unreplayable(options.pattern);
  replay::CompilePool pool(session.project().root, session.project().trial_cache());
  replay::Evaluator evaluator(pool, subject->unit);
  Tried tried;
  std::optional<replay::Version> known_reduced;
  const auto reduced = [&] {
    return known_reduced
               ? *known_reduced
               : known_reduced.emplace(replay::reduced_if_faithful(evaluator, subject->version, subject->kernels));
  };
  try_flags(options, *subject, reduced, evaluator, tried);
  if (options.sweep) {
    try_caps(session, *subject, reduced(), evaluator, tried);
    add_advice(tune(session, pool, *subject, subject->kernels[0], {.jobs = static_cast<std::size_t>(options.jobs)}),
               tried);
  }
  const auto stale = session.ask(protocol::Show{session.scope()}).unmeasured;
  if (std::ranges::count(stale, subject->unit.measurement.source, &Unknown::source) > 0)
    tried.notes.emplace_back("the files have changed since the recorded compile");
  const analysis::BlockSize usual = session.block_size(subject->kernels.front());
  if (has_unknown_shared(subject->kernels.front(), usual))
    tried.notes.emplace_back(
        "its dynamic shared memory is not known, so occupancy is at most this; give it with --shared");
  if (usual.origin == analysis::BlockOrigin::run || usual.origin == analysis::BlockOrigin::launch_site)
    tried.notes.push_back(
        fmt::format("the block size is from {}, under the recorded flags", origin_in_words(usual.origin)));

  const auto json_of = [&](const Kernel& kernel) {
    return json_of_kernel(kernel, session.block_size(kernel))
        .add({{"occupancy", json_of_occupancy(kernel, session.block_size(kernel))}});
  };
  if (options.format == Format::json) {
    print_json({{"recorded", Json::list(subject->kernels, json_of)},
                {"variants", Json::list(tried.variants,
                                        [&](const Variant& variant) {
                                          return Json::object({{"flags", variant.flags},
                                                               {"kernels", Json::list(variant.kernels, json_of)},
                                                               {"error", Json::known(variant.error)}});
                                        })},
                {"advice", tried.advice ? Json::object({{"text", analysis::text_of(tried.advice->cure)},
                                                        {"kernel", json_of(tried.advice->kernel.value())}})
                                        : Json()},
                {"notes", Json::list(tried.notes)}});
  } else {
    std::vector<Variant> shown = tried.variants;
    shown.insert(shown.begin(),
                 {"as recorded", options.with.empty() ? Kernels{subject->kernels[0]} : subject->kernels, ""});
    print_table(table_of(session, shown, options.format), options.format);
    for (const std::string& line : tried.notes) print_remark(line, options.format);
  }
  Exit status = fine;
  for (const Variant& variant : tried.variants) {
    if (variant.error.empty()) continue;
    note(fmt::format("with {} it does not compile: {}", variant.flags, variant.error));
    status = cannot_tell;
  }
  return status;
}

}  // namespace regblame::cli
