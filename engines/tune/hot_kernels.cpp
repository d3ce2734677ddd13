#include "engines/tune/hot_kernels.hpp"

#include "analysis/names/name.hpp"
#include "analysis/vocabulary.hpp"
#include "engines/tune/patient.hpp"

namespace regblame::engines {
namespace {

/// Those of the build that this GPU runs, each with its launches in the run.
Kernels kernels_with_launches(Session& session, const analysis::Run& run) {
  const Kernels built = session.ask(protocol::Show{session.whole_scope(), "", true}).kernels;
  std::map<std::pair<std::string, std::string>, std::vector<const Kernel*>> on_each_architecture;
  for (const Kernel& kernel : built) on_each_architecture[{unit_key_of(kernel), kernel.symbol}].push_back(&kernel);
  std::multimap<std::string, const analysis::RunKernel*> launched;
  for (const analysis::RunKernel& ran : run.kernels) launched.emplace(analysis::parse_name(ran.symbol).signature, &ran);

  Kernels kernels;
  for (const auto& [key, versions] : on_each_architecture) {
    const Kernel* const own = analysis::kernel_for_gpu(versions, run.arch);
    if (own == nullptr) continue;
    Kernel& kernel = kernels.emplace_back(*own);
    kernel.in_run = {
        .launches = {}, .gpu = run.gpu, .all_nanoseconds = analysis::nanoseconds_of(run), .is_of_this_compile = true};
    for (auto [entry, end] = launched.equal_range(analysis::parse_name(kernel.symbol).signature); entry != end;
         ++entry) {
      if (!analysis::could_have_run(kernel, *entry->second)) continue;
      for (const Launch& launch : entry->second->launches) analysis::add_launch(kernel.in_run.launches, launch);
    }
  }
  return kernels;
}

/// By the clock a cap that spills may win, and so may more registers.
std::vector<analysis::Cure> candidates_for(const std::vector<analysis::Patient>& group) {
  constexpr std::size_t most_candidates = 6;
  std::vector<analysis::Cure> cures;
  const auto add = [&](const std::optional<analysis::Cure>& cure) {
    if (cure && cures.size() < most_candidates && std::ranges::count(cures, *cure) == 0) cures.push_back(*cure);
  };
  const auto caps_at = [](const analysis::Patient& patient, std::size_t step) {
    const std::vector<std::int64_t> caps = analysis::caps_to_aim_at(patient.kernel, patient.block);
    return step < caps.size() ? analysis::caps_for(patient, caps[step]) : analysis::Caps{};
  };
  const analysis::Patient& first = group.front();
  for (std::size_t step = 0; step < 2; ++step) {
    for (const analysis::Patient& patient : first.head ? std::span(group).first(1) : std::span(group))
      add(caps_at(patient, step).plainest());
  }
  for (std::size_t step = 0; step < 2; ++step) add(caps_at(first, step).by_annotation);
  const std::vector<analysis::Cure> looser = analysis::looser_cures(first);
  if (!looser.empty() && (first.head || analysis::spills_of(first.kernel) > 0)) add(looser.front());
  if (const std::vector<analysis::Cure> rolled = analysis::rolled_loops(first); !rolled.empty()) add(rolled.front());
  return cures;
}

}  // namespace

HotKernels hot_kernels(Session& session, const analysis::Run& run, const std::string& pattern) {
  constexpr double least_share = 0.01;
  constexpr std::size_t most_groups = 16;
  const Kernels all = kernels_with_launches(session, run);
  const analysis::Pattern wanted(pattern);
  Kernels hot = all;
  std::erase_if(hot, [&](const Kernel& kernel) {
    return !wanted.matches(kernel.symbol) || share_of_time(kernel).value_or(0) <= (pattern.empty() ? least_share : 0);
  });
  std::ranges::stable_sort(hot, std::greater(), share_of_time);

  HotKernels found;
  std::vector<std::vector<analysis::Patient>> patients;
  replay::CompilePool pool(session.project().root);
  const std::vector<ReplayableUnit> units = session.ask(protocol::Replayable{session.scope()});
  for (const Kernel& kernel : hot) {
    const auto unit = std::ranges::find_if(units, [&](const ReplayableUnit& one) {
      return one.measurement.source == kernel.source && one.variant == kernel.variant;
    });
    if (unit == units.end()) continue;
    const replay::Version version =
        replay::working_version(session.project().root, session.head(), unit->measurement.inputs.items());
    replay::Evaluator evaluator(pool, *unit);
    analysis::SourceTexts texts = texts_of(evaluator, version);
    analysis::Patient patient = patient_of(session, evaluator, texts, kernel, all);
    found.texts.merge(texts);

    auto group = std::ranges::find_if(patients, [&](const std::vector<analysis::Patient>& others) {
      const analysis::Patient& other = others.front();
      return patient.head ? other.head && share_a_definition(kernel, other.kernel)
                          : !other.head && other.kernel.source == kernel.source;
    });
    if (group == patients.end() && patients.size() == most_groups) continue;
    if (group == patients.end() && patient.head) add_loops(patient, evaluator, version);
    if (group == patients.end()) group = patients.emplace(patients.end());
    group->push_back(std::move(patient));
  }
  for (const std::vector<analysis::Patient>& group : patients) {
    HotGroup& own = found.groups.emplace_back(HotGroup{.kernels = {}, .candidates = candidates_for(group)});
    for (const analysis::Patient& patient : group) own.kernels.push_back(patient.kernel);
  }
  return found;
}

}  // namespace regblame::engines
