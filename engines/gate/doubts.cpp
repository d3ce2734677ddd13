#include "engines/gate/doubts.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "engines/gate/scope.hpp"
#include "output/text/wording.hpp"

namespace regblame::engines {

using namespace output;

namespace {

bool a_build_settles(const Unknown& unknown) {
  return unknown.kind != UnknownKind::not_reported && unknown.kind != UnknownKind::not_needed &&
         unknown.kind != UnknownKind::doubt;
}

class DoubtFinder {
 public:
  DoubtFinder(CheckResult& result, Session& session, const CheckRequest& request, const SidesRequest& scope,
              const Sides& sides, const analysis::Config& config)
      : result_(result), session_(session), request_(request), scope_(scope), sides_(sides), config_(config) {}

  void run() {
    std::ranges::copy(result_.snapshot.unmeasured, std::back_inserter(result_.unknowns));
    for (const Unknown& unit : result_.comparison ? result_.comparison->unmeasured_before : std::vector<Unknown>{})
      result_.unknowns.emplace_back(unit).in_base = true;
    add_doubts();
    if (has_base() && std::ranges::any_of(result_.snapshot.kernels, &Kernel::debug))
      result_.coverage.notes.emplace_back("device code is built for debugging (-G), so a release build may differ");
    if (is_on_record() && result_.status() != fine) add_remedy();
  }

 private:
  bool has_base() const { return !scope_.range.from.empty(); }
  bool is_on_record() const { return scope_.command.empty(); }

  void doubt(std::string reason, UnknownKind kind = UnknownKind::doubt) {
    result_.unknowns.push_back({"", std::move(reason), kind});
  }

  void add_doubts_about_changes(const analysis::Comparison& comparison) {
    for (const analysis::Change& change : comparison.changes) {
      if (change.status != analysis::ChangeStatus::changed || !got_worse(change)) continue;
      const Kernel& kernel = change.latest();
      if (analysis::severity_against_base(kernel, config_).level == analysis::Level::off) continue;
      if (!analysis::threads_per_sm(kernel.arch))
        doubt(fmt::format(
            "{} grew, and occupancy on '{}' is unknown; a rule with that arch and level = \"off\" leaves it out",
            brief_name(kernel), kernel.arch));
    }
  }

  /// The base is given today's command too, so what the change adds to that is on both sides. It has no say in the
  /// verdict.
  void note_edited_command() {
    for (const analysis::ChangedFile& file :
         session_.ask(protocol::ListChanges{session_.whole_scope(), scope_.range})) {
      if (!file.in_base || !file.in_head || !may_hold_flags(file.path)) continue;
      const std::string now = request_.commit.empty()
                                  ? system::read_regular_file(session_.project().root / file.path).value_or("")
                                  : text_in_commit(session_, request_.commit, file.path);
      if (contains(now, scope_.command) &&
          !contains(text_in_commit(session_, scope_.range.from, file.path), scope_.command))
        result_.coverage.notes.push_back(fmt::format(
            "this change edits the command in {}; both sides were given the new one, so a flag in it is not compared",
            file.path));
    }
  }

  /// A glob with a mistake in it would leave nothing to check.
  void add_doubts_about_globs() {
    const auto matches_a_unit = [&](const std::string& glob) {
      return std::ranges::any_of(sides_.sources,
                                 [&](const std::string& source) { return source_matches(glob, source); });
    };
    if (!matches_a_unit(result_.scope)) doubt(fmt::format("no source of the build matches '{}'", result_.scope));
    const analysis::BasePolicy& policy = config_.base;
    if (!has_base() || policy.sources.empty()) return;
    result_.coverage.notes.push_back(
        fmt::format("only these sources are compared ({}): {}", policy.where, some_of(policy.sources, ", ", 5)));
    for (const std::string& glob : result_.scope.empty() ? policy.sources : Strings{}) {
      if (!matches_a_unit(glob)) doubt(fmt::format("{}: '{}' matches no source of the build", policy.where, glob));
    }
  }

  /// Only the changed units were compiled, so a rule is known to be idle only if its one kernel was among the base's.
  void add_doubts_about_renamed_kernels() {
    const analysis::Budget rules_alone{config_, {}};
    const analysis::Judgement of_base = analysis::judge(analysis::kernels_in(sides_.base.manifest), rules_alone);
    for (const analysis::Rule* rule : result_.judgement.idle_rules) {
      const auto is_this = [&](const analysis::Rule* other) { return other->where == rule->where; };
      const bool names_one = !rule->kernel.empty() && rule->kernel.find_first_of("*?[") == std::string::npos;
      if (names_one && std::ranges::none_of(of_base.idle_rules, is_this))
        doubt(fmt::format("{}: this rule matched a kernel in the base, and matches none that changed", rule->where));
    }
  }

  void add_doubts_about_rules() {
    const analysis::Snapshot& snapshot = result_.snapshot;
    const bool is_partial =
        !request_.configure.empty() && (!scope_.judges_every_budget || (has_base() && !config_.base.sources.empty()));
    if (is_partial && snapshot.unmeasured.empty()) add_doubts_about_renamed_kernels();
    if (is_partial || !session_.options().arch.empty() || !result_.scope.empty() || !snapshot.unmeasured.empty())
      return;
    for (const analysis::Rule* rule : result_.judgement.idle_rules) {
      const bool were_its_sources_measured =
          request_.configure.empty() ? !snapshot.kernels.empty() : !rule->limits.empty();
      if (were_its_sources_measured) doubt(fmt::format("{}: this rule matches no kernel", rule->where));
    }
  }

  void add_doubts() {
    const analysis::Snapshot& snapshot = result_.snapshot;
    const UnknownKind of_sides = sides_.has_failed() ? UnknownKind::side_failed : UnknownKind::needs_build;
    if (!sides_.has_failed() && snapshot.build.empty())
      return doubt(how_to_begin, has_base() ? UnknownKind::needs_build : UnknownKind::doubt);
    for (const Unknown& unknown : sides_.unknowns) {
      if (unknown.kind == of_sides) result_.unknowns.push_back(unknown);
    }
    if (sides_.has_failed()) return;
    if (result_.comparison) add_doubts_about_changes(*result_.comparison);
    for (const analysis::Undecided& undecided : result_.judgement.undecided) doubt(summary_of(undecided));
    const bool all_were_removed = result_.comparison && !result_.comparison->changes.empty();
    const bool none_was_needed = !request_.configure.empty() && has_base();
    if (snapshot.kernels.empty() && !all_were_removed && !none_was_needed) doubt("no kernel was measured");
    std::set<std::string> unlinked;
    for (const Kernel& kernel : snapshot.kernels) {
      if (kernel.stage != Stage::before_link || !scope_.covers(kernel.source)) continue;
      if (unlinked.insert(kernel.source).second) {
        doubt(fmt::format("cannot judge {}: its device link was not seen, and only that gives the final counts",
                          kernel.source));
      }
    }
    std::ranges::copy(snapshot.unsure, std::back_inserter(result_.unknowns));
    if (!sides_.sources.empty()) add_doubts_about_globs();
    add_doubts_about_rules();
    if (has_base() && !is_on_record() && contains(scope_.command, "-")) note_edited_command();
  }

  void add_remedy() {
    if (!session_.has_git() || std::ranges::none_of(result_.unknowns, a_build_settles)) return;
    Strings words{"regblame", request_.verb};
    if (!request_.commit.empty()) words.push_back(short_id(request_.commit));
    if (!request_.base.empty()) words.insert(words.end(), {"--base", shell_word(request_.base)});
    if (!session_.options().build.empty()) words.insert(words.end(), {"--build", shell_word(session_.options().build)});
    if (!result_.scope.empty()) words.insert(words.end(), {"--source", shell_word(result_.scope)});
    const std::string start = join(words, " ");
    const fs::path& root = session_.project().root;
    if (system::is_present(root / "CMakeLists.txt")) {
      result_.remedy = fmt::format(
          "to get a verdict, build again, or run this with your CMake options: {} --configure 'cmake -B build'", start);
    } else if (system::is_present(root / "meson.build")) {
      result_.remedy = fmt::format(
          "to get a verdict, build again, or run this with your Meson options: {} --configure 'meson setup "
          "--buildtype=release build'",
          start);
    } else {
      result_.remedy =
          fmt::format("to get a verdict, build again, or run this with your build command: {} --command BUILD", start);
    }
  }

  CheckResult& result_;
  Session& session_;
  const CheckRequest& request_;
  const SidesRequest& scope_;
  const Sides& sides_;
  const analysis::Config& config_;
};

}  // namespace

void add_doubts(CheckResult& result, Session& session, const CheckRequest& request, const SidesRequest& scope,
                const Sides& sides, const analysis::Config& config) {
  DoubtFinder(result, session, request, scope, sides, config).run();
}

}  // namespace regblame::engines
