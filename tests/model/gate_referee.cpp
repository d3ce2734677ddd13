#include "tests/model/gate_referee.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

namespace regblame::model_test {
namespace {

std::string lock_in(const Tree& tree) {
  return tree.contains(lock_file) ? tree.at(lock_file) : "";
}

bool differ_in_build_configuration(const Tree& base, const Tree& head) {
  return !differences(base, head, FileKind::build_configuration).empty();
}

std::string describe_differences(World& world, const Tree& base, const Tree& head) {
  std::string text;
  for (const FileKind kind : {FileKind::code, FileKind::build_configuration}) {
    for (const std::string& path : differences(base, head, kind)) {
      text += "; " + path + (base.contains(path) ? " differs" : " is new");
      if (world.truth(head).units.contains(path) && !world.was_compiled_here(head, path))
        text += world.here().killed.contains(path) ? ", and its compile was killed" : ", and was not compiled here";
    }
  }
  return text;
}

/// Such as "check --base --command".
std::string kind_of_question(const std::string& verb, const std::string& head, const std::string& option) {
  return verb + (head.empty() ? "" : " REV") + " --base" +
         (option.empty() ? "" : " " + option.substr(0, option.find('=')));
}

}  // namespace

std::string GateReferee::random_option() {
  if (world_.features().cmake && random_.below(3) > 0) return "--configure=cmake -G Ninja -B build";
  return "--command=sh build.sh";
}

std::string GateReferee::random_rules() {
  const bool strictness_matters = world_.features().debug_builds || world_.features().toolkits;
  if (random_.below(strictness_matters ? 3 : 12) > 0) return "";
  return random_.one_of({"[[budget]]\nregisters = 255\nstrict = true\n",
                         "[[budget]]\nregisters = 255\n\n[[budget]]\nlevel = \"error\"\nstrict = true\n"});
}

GateReferee::Question GateReferee::random_question(const Strings& line, bool is_about_a_commit) {
  const auto among_first = [&](std::size_t count) { return random_.below(std::min(line.size(), count)); };
  Question question{.rules = random_rules()};
  std::size_t at = 0;
  if (is_about_a_commit) {
    at = among_first(2);
    question.head = line[at];
  }
  // The nearest base that differs is the likeliest: over a wider range, one loss hides the verdict on another.
  if (world_.tree(line[at]) == world_.tree(question.head)) ++at;
  if (random_.below(2) == 0) at = among_first(4);
  question.base_as_given = line[std::min(at, line.size() - 1)];
  question.base = question.base_as_given;
  if (random_.below(8) == 0) question.base_as_given = random_.one_of(world_.git({"rev-parse", "--branches"}));
  if (is_about_a_commit || question.base != question.base_as_given)
    question.base =
        world_.git({"merge-base", question.base_as_given, is_about_a_commit ? question.head : "HEAD"}).at(0);
  return question;
}

GateReferee::Answer GateReferee::put(const std::string& verb, const Question& question) {
  if (!question.rules.empty()) world_.write("regblame.toml", question.rules);
  const system::Outcome outcome =
      run_regblame(world_, {verb, question.head, "--base", question.base_as_given, question.option});
  fs::remove(world_.here().root / "regblame.toml");
  if (!question.option.empty()) {
    world_.note_build_of(world_.tree(question.base));
    world_.note_build_of(world_.tree(question.head));
  }

  Answer answer{.status = outcome.status};
  answer.description = verb + " " + label_of(question.head) + " against " + label_of(question.base) + " " +
                       question.option + (question.rules.empty() ? "" : " (strict)") + ": exit " +
                       std::to_string(outcome.status);
  world_.note("  " + answer.description);
  if (outcome.out.empty()) {
    answer.description += ", " + outcome.err;
    score_.require_true(false, verb + " answers in JSON", answer.description);
    return answer;
  }
  score_.require_true(outcome.status <= 2, verb + " ends with 0, 1 or 2", answer.description);
  nlohmann::json printed = nlohmann::json::parse(outcome.out);
  answer.has_assumption = !printed["assumption"].is_null();
  for (const char* member : {"assumption", "doubts", "unmeasured", "unmeasured_in_base"}) {
    if (!printed[member].empty()) answer.description += std::string(", ") + member + " " + printed[member].dump();
  }
  for (const nlohmann::json& violation : printed["violations"]) {
    answer.description += ", " + violation["level"].get<std::string>() + " " + violation["message"].dump();
    if (violation["level"] == "error") answer.failed_kernels.insert(violation["kernel"]["symbol"]);
  }
  return answer;
}

std::vector<TrueLoss> GateReferee::losses_under(const Question& question, int local) {
  const Tree base = world_.tree(question.base);
  const Tree head = world_.tree(question.head);
  Tree base_by_head_toolkit = base;
  if (head.contains(toolkit_file)) base_by_head_toolkit[toolkit_file] = head.at(toolkit_file);
  return losses_between({.base = world_.truth(base, local),
                         .head = world_.truth(head, local),
                         .base_by_head_toolkit = world_.truth(base_by_head_toolkit, local)},
                        !question.rules.empty());
}

/// Each unit may have been compiled with any of those local flags.
GateReferee::Expectation GateReferee::expect(const Question& question, const std::set<int>& locals) {
  const std::string lock = lock_in(world_.tree());
  const Tree base = world_.tree(question.base);
  const Tree head = world_.tree(question.head);
  std::map<std::string, std::set<int>> failing_locals;
  std::set<std::string> kinds;
  Expectation expected;
  expected.description = "; the truth:";
  for (const int local : locals) {
    for (TrueLoss& loss : losses_under(question, local)) {
      if (loss.kind != LossKind::identity)
        acceptances_.apply(loss, world_.truth(head, local).kernels.at(loss.kernel), lock, lock_in(base));
      if (loss.severity == Severity::error) failing_locals[loss.kernel].insert(local);
      if (loss.severity != Severity::none) expected.may_fail.insert(loss.kernel);
      const std::string severity = Strings{"no error", "open", "error"}[static_cast<std::size_t>(loss.severity)];
      expected.description += " " + loss.kernel + " (" + severity + ": " + describe(loss) + ")";
      kinds.insert(severity + ": " + describe(loss));
    }
  }
  for (const auto& [kernel, failing] : failing_locals) {
    if (failing == locals) expected.must_fail.insert(kernel);
  }
  if (kinds.empty()) kinds.insert("no loss");
  for (const std::string& kind : kinds) ++score_.verified["verdicts with " + kind];
  expected.description += describe_differences(world_, base, head);
  return expected;
}

bool GateReferee::is_built_and_current(const Question& question) {
  const Tree now = world_.tree();
  return world_.tree(question.head) == now && world_.is_up_to_date() && world_.was_compiled_here(now);
}

/// Whether what was recorded here, and a compile of each changed unit, must be enough for a verdict.
bool GateReferee::must_answer(const Question& question) {
  if (world_.locals().size() > 1 || !question.rules.empty()) return false;
  const Tree base = world_.tree(question.base);
  const Tree head = world_.tree(question.head);
  const bool has_killed_compile = std::ranges::any_of(world_.here().killed, [&](const std::string& source) {
    return world_.truth(base).units.contains(source) || world_.truth(head).units.contains(source);
  });
  const bool are_both_built = world_.was_built_from_clean(base) && world_.was_built_from_clean(head);
  const bool has_generated_inputs = !world_.truth(base).generated.empty() || !world_.truth(head).generated.empty();
  // The base's generated files are gone, so the head's toolkit cannot compile it.
  if (has_generated_inputs &&
      std::ranges::count(differences(base, head, FileKind::build_configuration), toolkit_file) > 0)
    return false;
  // In what was recorded, flags from a header look just like local ones.
  const bool has_one_tuning = world_.tunings().size() == 1;
  if (are_both_built && !has_killed_compile && has_one_tuning) return true;
  const Strings changed = differences(base, head, FileKind::code);
  if (!has_one_tuning && std::ranges::any_of(changed, [](const std::string& path) { return path.ends_with(".h"); }))
    return false;

  const bool only_edits_code = !differ_in_build_configuration(base, head) && sources_of(base) == sources_of(head) &&
                               base.at(flag_header) == head.at(flag_header);
  return only_edits_code && !has_generated_inputs && is_built_and_current(question);
}

bool GateReferee::is_assumption_untrue(const Question& question) {
  const Tree base = world_.tree(question.base);
  const Tree head = world_.tree(question.head);
  const std::string& tuning = head.at(flag_header);
  const bool was_tuned_otherwise = world_.tunings() != std::set{tuning};
  if (differ_in_build_configuration(base, head))
    return base.at(flag_header) != tuning || was_tuned_otherwise || world_.locals().size() > 1;
  return base.at(flag_header) != tuning || (was_tuned_otherwise && !is_built_and_current(question));
}

void GateReferee::examine_with_option(const Question& question) {
  const Expectation expected = expect(question, {world_.here().local});
  const Answer answer = put("check", question);
  const std::string kind = kind_of_question("check", question.head, question.option);
  const std::string what = answer.description + expected.description;
  score_.require_true(expected.allows(answer.status), kind, what);
  score_.require_answer(answer.status != 2, kind, what);
  if (answer.status != 1 || !expected.allows(1)) return;
  score_.require_true(std::ranges::includes(answer.failed_kernels, expected.must_fail) &&
                          std::ranges::includes(expected.may_fail, answer.failed_kernels),
                      "check --base names the kernels", what);
}

void GateReferee::examine_with_killed_compile(Question question) {
  question.option = random_option();
  const bool is_swallowed = question.option.starts_with("--command") && random_.below(3) > 0;
  if (is_swallowed) question.option += " -k";
  const Tree base = world_.tree(question.base);
  const Tree head = world_.tree(question.head);
  Strings victims = differences(base, head, FileKind::code);
  std::erase_if(victims, [](const std::string& path) { return !path.ends_with(".cu"); });
  if (victims.empty()) victims = sources_of(head);
  if (victims.empty()) return;

  const Expectation expected = expect(question, {world_.here().local});
  const std::string victim = random_.one_of(victims);
  world_.note("  compiles of " + victim + " are killed in the next check");
  world_.start_killing(victim);
  const Answer answer = put("check", question);
  const std::string what = answer.description + expected.description;
  if (world_.stop_killing()) {
    // A unit that the head has dropped need not bear on the verdict.
    const bool may_pass = !head.contains(victim);
    score_.require_true((answer.status != 0 || may_pass) && expected.allows(answer.status),
                        is_swallowed ? "check --base, killed compile swallowed" : "check --base, killed compile", what);
  }
  // The build that lost a compile must not be remembered as whole.
  examine_with_option(question);
}

void GateReferee::examine_without_option(const Question& question) {
  const bool is_local_flag_clear = question.head.empty() && world_.is_up_to_date();
  const Expectation expected = expect(question, is_local_flag_clear ? std::set{world_.here().local} : world_.locals());
  const Answer answer = put("check", question);
  const std::string kind = kind_of_question("check", question.head, "");
  const std::string what = answer.description + expected.description;
  if (answer.status == 2) ++score_.verified[kind + ", cannot tell"];
  if (!expected.allows(answer.status) && answer.has_assumption && is_assumption_untrue(question)) {
    ++score_.verified[kind + ", wrong by its stated assumption"];
  } else {
    score_.require_true(expected.allows(answer.status), kind, what);
  }
  if (must_answer(question) && !doubts_generated_source(answer.description))
    score_.require_answer(answer.status != 2, kind, what);

  const Tree base = world_.tree(question.base);
  const Tree head = world_.tree(question.head);
  const bool differs_only_in_code =
      !differ_in_build_configuration(base, head) && !differences(base, head, FileKind::code).empty();
  if (!question.rules.empty() && differs_only_in_code)
    score_.require_true(answer.status != 0 || !answer.has_assumption, "strict refuses the assumption", what);
}

void GateReferee::check_against(const std::string& base) {
  Question question{.base_as_given = base, .base = base};
  examine_without_option(question);
  question.option = random_option();
  examine_with_option(question);
}

void GateReferee::accept_against(const std::string& base) {
  Question question{.base_as_given = base, .base = base, .rules = random_rules()};
  const bool needs_no_option = must_answer(question) && !is_assumption_untrue(question);
  if (!needs_no_option || random_.below(2) == 0) question.option = random_option();
  const std::vector<TrueLoss> losses = losses_under(question, world_.here().local);
  if (std::ranges::count(losses, Severity::error, &TrueLoss::severity) == 0) return;

  const std::string kind = kind_of_question("accept", "", question.option);
  const Answer accepted = put("accept", question);
  score_.require_answer(accepted.status == 0, kind, accepted.description);
  const Tree now = world_.tree();
  acceptances_.remember(lock_in(now), world_.truth(now), losses);
  const Answer checked = put("check", question);
  score_.require_true(checked.status == 0, kind + ", then check", checked.description);
}

void GateReferee::examine(const Strings& line) {
  examine_without_option(random_question(line, false));
  if (random_.below(3) == 0) examine_without_option(random_question(line, true));
  if (random_.below(4) == 0) {
    Question question = random_question(line, random_.below(3) == 0);
    question.option = random_option();
    examine_with_option(question);
  }
  if (world_.features().killed_compiles && random_.below(6) == 0)
    examine_with_killed_compile(random_question(line, random_.below(3) == 0));
  if (world_.features().acceptances && random_.below(6) == 0) accept_against(random_question(line, false).base);
}

}  // namespace regblame::model_test
