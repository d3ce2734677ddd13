#include "engines/tune/search.hpp"

#include <fmt/format.h>

#include "analysis/kernels.hpp"
#include "analysis/launch/block_size.hpp"
#include "analysis/vocabulary.hpp"
#include "engines/tune/patient.hpp"
#include "output/text/wording.hpp"
#include "replay/record.hpp"
#include "replay/reduced_source.hpp"
#include "system/workers.hpp"

namespace regblame::engines {
namespace {

using analysis::Aim;
using analysis::Cure;
using analysis::CureCandidate;

constexpr std::size_t most_confirmations = 2;

class CureSearch {
 public:
  CureSearch(Session& session, replay::CompilePool& pool, const Subject& subject, const TuneLimits& limits)
      : session_(session),
        subject_(subject),
        evaluator_(pool, subject.unit),
        jobs_(limits.jobs),
        left_(limits.most_compiles) {}

  analysis::Tuning run(const Kernel& recorded) {
    const Kernels all = session_.ask(protocol::Show{session_.whole_scope(), "", true}).kernels;
    const Kernel kernel = as_it_is_now(recorded, all);
    result_ = {.kernel = kernel, .block = session_.block_size(kernel)};
    result_.aim = analysis::aim_for(kernel, result_.block);
    add_notes();
    if (result_.aim == Aim::nothing) return result_;

    texts_ = texts_of(evaluator_, subject_.version);
    patient_ = patient_of(session_, evaluator_, texts_, kernel, all);
    if (!patient_.why_no_bound.empty() && patient_.head->threads.empty())
      result_.notes.push_back(
          fmt::format("No launch bound was tried: {}. Give the largest block with --threads.", patient_.why_no_bound));
    if (unit_now_.size() >= replay::kernels_worth_reducing) spend();
    version_ = replay::reduced_if_faithful(evaluator_, subject_.version, {kernel});
    searched_texts_ = texts_of(evaluator_, version_);
    search();
    rank();
    confirm();
    return result_;
  }

 private:
  bool spend() {
    if (left_ == 0) return false;
    --left_;
    return true;
  }

  /// The working tree may have been edited since its build.
  Kernel as_it_is_now(const Kernel& recorded, const Kernels& all) {
    std::ranges::copy_if(all, std::back_inserter(unit_now_), [&](const Kernel& kernel) {
      return kernel.measurement == subject_.unit.measurement.identity;
    });
    if (!unit_now_.empty()) return recorded;
    spend();
    const replay::Evaluation now = evaluator_.evaluate(subject_.version, {}, "the unit as it is");
    if (!now.compiles())
      throw std::runtime_error(recorded.source + " does not compile: " + replay::first_error(now.trial.errors));
    unit_now_ = now.kernels;
    analysis::copy_launches(subject_.unit.kernels, unit_now_);
    const Kernel* const found = analysis::KernelFinder(unit_now_).find(recorded);
    if (found == nullptr)
      throw std::runtime_error("the kernel is no longer in " + recorded.source + "; build once more");
    return *found;
  }

  void add_notes() {
    const Kernel& kernel = result_.kernel;
    const analysis::BlockSize& block = result_.block;
    if (kernel.stage == Stage::before_link)
      result_.notes.emplace_back("These counts are from before the device link, which may raise them.");
    if (!analysis::threads_per_sm(kernel.arch)) result_.notes.push_back("Occupancy on " + kernel.arch + " is unknown.");
    if (block.origin == analysis::BlockOrigin::assumed) return;
    constexpr std::int64_t smallest_usual = 128;
    for (analysis::BlockSize smaller = block; (smaller.threads /= 2) >= smallest_usual;) {
      const double share = analysis::occupancy_share(kernel, smaller);
      if (share <= analysis::occupancy_share(kernel, block)) continue;
      result_.notes.push_back(fmt::format(
          "Blocks of {} threads would give {:.0f}% occupancy with no edit to the kernel. That was not tried.",
          smaller.threads, 100 * share));
      break;
    }
  }

  std::optional<replay::Version> with_cure(replay::Version version, const analysis::SourceTexts& texts,
                                           const Cure& cure) const {
    const auto edits = analysis::edits_for(cure, patient_.kernel, texts);
    if (!edits) return std::nullopt;
    for (auto& [path, text] : analysis::with_edits(texts, *edits)) version.overlay[path] = std::move(text);
    return version;
  }

  static Strings flags_of(const Cure& cure) { return cure.flag.empty() ? Strings{} : Strings{cure.flag}; }

  /// Side by side, as far as the compiles last. Returns whether one of them is a cure.
  bool attempt(const std::vector<std::optional<Cure>>& cures) {
    std::vector<replay::Version> versions;
    const std::size_t first = result_.candidates.size();
    for (const std::optional<Cure>& cure : cures) {
      if (!cure || std::ranges::count(result_.candidates, *cure, &CureCandidate::cure) > 0 ||
          left_ <= most_confirmations - 1)
        continue;
      std::optional<replay::Version> version = with_cure(version_, searched_texts_, *cure);
      if (!version) continue;
      spend();
      versions.push_back(std::move(*version));
      result_.candidates.push_back({.cure = *cure});
    }
    system::run_jobs(versions.size(), jobs_, [&](std::size_t number) {
      CureCandidate& candidate = result_.candidates[first + number];
      const replay::Variation variation{.arch = patient_.kernel.arch, .flags = flags_of(candidate.cure)};
      take(candidate, evaluator_.evaluate(versions[number], variation, analysis::text_of(candidate.cure)));
    });
    return std::ranges::any_of(std::span(result_.candidates).subspan(first), &CureCandidate::is_cure);
  }

  void take(CureCandidate& candidate, const replay::Evaluation& evaluation) const {
    analysis::KernelFinder finder(evaluation.kernels);
    const Kernel* found = finder.find(patient_.kernel);
    if (found == nullptr) found = finder.find_by_name(patient_.kernel);
    if (found == nullptr) {
      candidate = {.cure = candidate.cure,
                   .remark = "does not compile: " + replay::first_error(evaluation.trial.errors)};
      return;
    }
    candidate.kernel = *found;
    candidate.kernel->in_source = patient_.kernel.in_source;
    candidate.kernel->in_run = patient_.kernel.in_run;
    candidate.is_cure = analysis::is_cured(patient_.kernel, *found, patient_.block);
  }

  void search() {
    const std::vector<std::int64_t> caps = analysis::caps_to_aim_at(patient_.kernel, patient_.block);
    const analysis::Caps nearest =
        caps.empty() || result_.aim == Aim::no_spills ? analysis::Caps{} : analysis::caps_for(patient_, caps.front());
    const std::vector<Cure> looser =
        result_.aim == Aim::occupancy ? std::vector<Cure>{} : analysis::looser_cures(patient_);
    const bool is_cured =
        attempt({nearest.by_bounds, nearest.by_annotation}) || attempt({looser.begin(), looser.end()});
    if (is_cured && result_.aim == Aim::occupancy) go_further(caps);
    if (!version_.is_reduced && !spend()) return;

    add_loops(patient_, evaluator_, version_);
    std::vector<Cure> rolled = analysis::rolled_loops(patient_);
    rolled.resize(std::min<std::size_t>(rolled.size(), is_cured ? 2 : 5));
    if (attempt({rolled.begin(), rolled.end()})) return roll_less();
    if (is_cured) return;

    // Pairs, from the loops that helped most.
    const auto registers_with = [&](const Cure& cure) {
      const auto tried = std::ranges::find(result_.candidates, cure, &CureCandidate::cure);
      if (tried == result_.candidates.end() || !tried->kernel) return std::numeric_limits<std::int64_t>::max();
      return tried->kernel->at(metric::registers).value_or(0) + analysis::spills_of(*tried->kernel).value_or(0) +
             tried->kernel->at(metric::stack_bytes).value_or(0);
    };
    std::ranges::stable_sort(rolled, {}, registers_with);
    std::vector<std::optional<Cure>> pairs;
    if (rolled.size() > 1) pairs.emplace_back(analysis::both(rolled[0], rolled[1]));
    const std::optional<Cure> partner = looser.empty() ? usable_cap(nearest) : looser.front();
    for (std::size_t at = 0; partner && at < std::min<std::size_t>(rolled.size(), 3); ++at)
      pairs.emplace_back(analysis::both(*partner, rolled[at]));
    if (!attempt(pairs))
      attempt({nearest.by_flag, caps.size() > 1 ? analysis::caps_for(patient_, caps[1]).by_bounds : std::nullopt});
  }

  /// An older compiler lacks the annotation.
  std::optional<Cure> usable_cap(analysis::Caps caps) const {
    const auto fails = [](const CureCandidate& candidate) { return !candidate.kernel && candidate.cure.annotation; };
    if (std::ranges::any_of(result_.candidates, fails)) caps.by_annotation.reset();
    return caps.plainest();
  }

  /// The same kind of cap at the thresholds beyond, for as long as it cures.
  void go_further(const std::vector<std::int64_t>& caps) {
    constexpr std::size_t farthest = 4;
    const bool by_bounds = result_.candidates.front().is_cure && analysis::caps_for(patient_, caps.front()).by_bounds;
    for (std::size_t at = 1; at < std::min(caps.size(), farthest); ++at) {
      const analysis::Caps further = analysis::caps_for(patient_, caps[at]);
      if (!attempt({by_bounds ? further.by_bounds : further.by_annotation})) return;
    }
  }

  /// Some unrolling is often faster than none.
  void roll_less() {
    rank();
    const auto best = std::ranges::find_if(
        result_.candidates, [](const CureCandidate& one) { return one.is_cure && !one.cure.unrolls.empty(); });
    std::vector<std::optional<Cure>> cures;
    for (const std::int64_t count : {2, 4})
      cures.emplace_back(Cure{.unrolls = {{.loop = best->cure.unrolls.front().loop, .count = count}}});
    attempt(cures);
  }

  /// Cures first. An annotation leaves the code as its author wrote it, and a flag reaches other kernels.
  void rank() {
    std::ranges::stable_sort(result_.candidates, std::greater(), [&](const CureCandidate& candidate) {
      const Cure& cure = candidate.cure;
      const Kernel& kernel = candidate.kernel ? *candidate.kernel : patient_.kernel;
      const bool is_plainest = candidate.is_cure && cure.flag.empty() && cure.unrolls.empty();
      return std::tuple(candidate.is_cure, candidate.kernel.has_value(), is_plainest,
                        candidate.is_cure && cure.flag.empty(), -analysis::spills_of(kernel).value_or(0),
                        analysis::occupancy_share(kernel, patient_.block), -std::ssize(cure.unrolls),
                        cure.unrolls.empty() ? 0 : cure.unrolls.front().count);
    });
  }

  /// On the whole unit, for every architecture. It must do no other kernel harm.
  void confirm() {
    const bool was_whole = !version_.is_reduced &&
                           std::ranges::count(unit_now_, patient_.kernel.arch, &Kernel::arch) == std::ssize(unit_now_);
    for (auto candidate = result_.candidates.begin(); candidate != result_.candidates.end() && candidate->is_cure;
         ++candidate) {
      const auto version = with_cure(subject_.version, texts_, candidate->cure);
      if (!version || (!was_whole && !spend())) {
        candidate->remark = "not confirmed on the whole unit";
        continue;
      }
      const replay::Variation variation{.arch = was_whole ? patient_.kernel.arch : "",
                                        .flags = flags_of(candidate->cure)};
      const replay::Evaluation whole = evaluator_.evaluate(*version, variation, "the whole unit");
      take(*candidate, whole);
      if (!candidate->is_cure && candidate->remark.empty()) candidate->remark = "no cure in the whole unit";
      std::vector<analysis::SideEffect> effects =
          candidate->is_cure ? side_effects_in(whole.kernels, *candidate) : std::vector<analysis::SideEffect>{};
      if (!candidate->remark.empty()) continue;
      result_.is_confirmed = true;
      result_.side_effects = std::move(effects);
      result_.edits = analysis::edits_for(candidate->cure, patient_.kernel, texts_).value();
      result_.texts = texts_;
      std::rotate(result_.candidates.begin(), candidate, candidate + 1);
      break;
    }
    const auto is_a_header = [&](const analysis::TextEdit& edit) { return edit.file != patient_.kernel.source; };
    if (std::ranges::any_of(result_.edits, is_a_header))
      result_.notes.emplace_back(
          "The edit is in a header. Other units that include it were not compiled: build, and run 'regblame diff'.");
    if (!result_.is_confirmed && left_ < most_confirmations)
      result_.notes.emplace_back("The compiles ran out; --max-compiles allows more, and reuses these.");
  }

  /// Harm to any of them becomes the candidate's remark.
  std::vector<analysis::SideEffect> side_effects_in(const Kernels& kernels, CureCandidate& candidate) {
    std::vector<analysis::SideEffect> effects;
    analysis::KernelFinder finder(kernels);
    for (const Kernel& before : unit_now_) {
      const Kernel* const after = finder.find(before);
      if (after == nullptr || key_of(before) == key_of(patient_.kernel)) continue;
      const analysis::BlockSize block = session_.block_size(before);
      const analysis::Harm harm = analysis::harm_of(before, *after, block);
      // Fewer spills are worth some occupancy there too.
      const bool is_relieved =
          harm == analysis::Harm::occupancy && analysis::spills_of(*after) < analysis::spills_of(before);
      if (harm != analysis::Harm::none && !is_relieved && candidate.remark.empty()) {
        constexpr const char* harms[] = {"", "needs more stack", "loses occupancy", "spills", "cannot launch"};
        candidate.remark = fmt::format("{} on {} then {}", output::brief_name(before), before.arch,
                                       harms[static_cast<std::size_t>(harm)]);
      }
      if (metrics_differ(before, *after)) effects.push_back({before, *after});
    }
    return effects;
  }

  Session& session_;
  const Subject& subject_;
  replay::Evaluator evaluator_;
  std::size_t jobs_;
  std::size_t left_;
  Kernels unit_now_;
  analysis::SourceTexts texts_;
  replay::Version version_;  ///< that the candidates are tried on
  analysis::SourceTexts searched_texts_;
  analysis::Patient patient_;
  analysis::Tuning result_;
};

}  // namespace

analysis::Tuning tune(Session& session, replay::CompilePool& pool, const Subject& subject, const Kernel& kernel,
                      const TuneLimits& limits) {
  return CureSearch(session, pool, subject, limits).run(kernel);
}

Kernels kernels_to_tune(Session& session, const Kernels& kernels, std::size_t most) {
  std::multimap<double, const Kernel*, std::greater<>> by_worth;
  for (const Kernel& kernel : kernels)
    by_worth.emplace(analysis::worth_of_tuning(kernel, session.block_size(kernel)), &kernel);
  Kernels chosen;
  for (const auto& [worth, kernel] : by_worth) {
    if (chosen.size() == most || (worth <= 0 && !chosen.empty())) break;
    const auto is_alike = [kernel = kernel](const Kernel& other) { return share_a_definition(*kernel, other); };
    if (std::ranges::none_of(chosen, is_alike)) chosen.push_back(*kernel);
  }
  return chosen;
}

}  // namespace regblame::engines
