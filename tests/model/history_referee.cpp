#include "tests/model/history_referee.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

namespace regblame::model_test {
namespace {

using nlohmann::json;

Usage usage_in(const json& kernel) {
  return {.spills = kernel.at("spill_store_bytes"),
          .registers = kernel.at("registers"),
          .stack = kernel.at("stack_bytes"),
          .threads = kernel.at("threads").is_null() ? 0 : kernel.at("threads").get<int>()};
}

/// An unknown block size is no false one.
bool is_in_build(const json& kernel, const TrueBuild& build) {
  const auto unit = build.units.find(kernel["source"]);
  if (unit == build.units.end() || !unit->second.kernels.contains(kernel["symbol"])) return false;
  const Usage& real = unit->second.kernels.at(kernel["symbol"]);
  const Usage told = usage_in(kernel);
  return told.spills == real.spills && told.registers == real.registers && told.stack == real.stack &&
         (told.threads == 0 || told.threads == real.threads);
}

bool is_generated(const json& kernel) {
  return kernel["source"] == generated_source;
}

bool is_generated(const std::string& kernel, const Tree& tree) {
  return tree.contains(copied_source) && contains(tree.at(copied_source), kernel);
}

}  // namespace

bool HistoryReferee::has_local_settings() const {
  return world_.locals().size() > 1 || world_.tunings().size() > 1 || world_.toolkits().size() > 1;
}

std::vector<Tree> HistoryReferee::with_each_setting(const Tree& tree) const {
  std::vector<Tree> trees{tree};
  for (const std::string& tuning : world_.tunings()) {
    Tree changed = tree;
    changed[flag_header] = tuning;
    trees.push_back(changed);
    for (const std::string& toolkit : world_.toolkits()) {
      changed[toolkit_file] = toolkit;
      trees.push_back(changed);
    }
  }
  return trees;
}

bool HistoryReferee::is_true(const json& kernel, const Tree& tree) {
  if (kernel["basis"] != "measured" || is_generated(kernel) || is_in_build(kernel, world_.truth(tree))) return true;
  for (const Tree& variant : with_each_setting(tree)) {
    for (const int local : world_.locals()) {
      if (is_in_build(kernel, world_.truth(variant, local))) return true;
    }
  }
  return false;
}

bool HistoryReferee::is_known(const std::string& commit) {
  return !(commit.empty() && world_.has_stale_generated_file()) && world_.was_compiled_here(world_.tree(commit));
}

bool HistoryReferee::lies_between(const Tree& older, const Tree& newer, const Move& move) {
  const std::vector<Tree> olders = with_each_setting(older);
  const std::vector<Tree> newers = with_each_setting(newer);
  for (std::size_t at = 0; at < olders.size(); ++at) {
    for (const int local : world_.locals()) {
      const Usages& before = world_.truth(olders[at], local).kernels;
      const Usages& after = world_.truth(newers[at], local).kernels;
      if (!before.contains(move.kernel) || !after.contains(move.kernel)) return true;  // it came back, or has a twin
      const int rise = after.at(move.kernel).*move.metric - before.at(move.kernel).*move.metric;
      if (move.is_upward ? rise > 0 : rise < 0) return true;
    }
  }
  return false;
}

bool HistoryReferee::makes(const std::string& commit, const Move& move) {
  const std::string parent = commit.empty() ? world_.git({"rev-parse", "HEAD"}).at(0) : world_.parent_of(commit);
  if (parent.empty()) return false;
  Tree older = world_.tree(parent);
  const Tree newer = world_.tree(commit);
  if (lies_between(older, newer, move)) return true;
  if (world_.was_compiled_here(older)) return false;
  // The commit may also take back a flag that was never built with. Its edit of the code is the cause all the same.
  for (const std::string& path : differences(older, newer, FileKind::build_configuration)) older[path] = newer.at(path);
  return lies_between(older, newer, move);
}

void HistoryReferee::examine_show(const std::string& commit) {
  const bool is_built_here = commit.empty() && world_.is_up_to_date() && is_known("");
  const bool is_stale = commit.empty() && world_.has_stale_generated_file();
  const Tree tree = world_.tree(commit);
  std::set<std::pair<std::string, std::string>> measured;
  const json shown = ask(world_, {"show", commit});
  for (const json& kernel : shown["kernels"]) {
    const std::string what = "in " + label_of(commit) + ": " + kernel.dump();
    score_.require_true(is_true(kernel, tree), "show", what);
    if (kernel["basis"] == "measured") measured.emplace(kernel["source"], kernel["symbol"]);
    if (!is_built_here) continue;
    score_.require_true(is_in_build(kernel, world_.truth(tree)), "show what was built here", what);
    score_.require_answer(!kernel["threads"].is_null(), "show the block size", what);
  }
  for (const std::string& source : sources_of(tree)) {
    if (is_stale || !world_.was_compiled_here(tree, source)) continue;
    for (const auto& [kernel, usage] : world_.truth(tree).units.at(source).kernels)
      score_.require_answer(measured.contains({source, kernel}), "show",
                            kernel + " of " + source + " is not measured in " + label_of(commit));
  }
}

void HistoryReferee::examine_diff(const std::string& commit) {
  const Tree before = world_.tree(commit);
  const Tree after = world_.tree();
  const json answer = ask(world_, {"diff", commit, "--all"});
  std::set<std::string> paired;
  for (const json& change : answer["changes"]) {
    const bool holds = (change["before"].is_null() || is_true(change["before"], before)) &&
                       (change["after"].is_null() || is_true(change["after"], after));
    score_.require_true(holds, "diff",
                        "from " + label_of(commit) + ": " + change["before"].dump() + change["after"].dump());
    if (!change["before"].is_null() && !change["after"].is_null()) paired.insert(change["after"]["symbol"]);
  }
  if (!is_known(commit) || !is_known("")) return;
  for (const auto& [kernel, usage] : world_.truth(after).kernels) {
    if (world_.truth(before).kernels.contains(kernel) && !is_generated(kernel, after))
      score_.require_answer(paired.contains(kernel), "diff", kernel + " from " + label_of(commit));
  }
}

void HistoryReferee::examine_attribution(const json& finding, const Move& move, const std::string& command) {
  if (!finding["commit"].is_null()) {
    score_.require_true(makes(finding["commit"], move), command + " names",
                        label_of(finding["commit"]) + " for " + move.kernel);
    return;
  }
  Strings suspects = finding["candidates"];
  if (finding.value("uncommitted", false)) suspects.emplace_back();
  const bool has_guilty = std::ranges::any_of(suspects, [&](const std::string& commit) { return makes(commit, move); });
  const bool may_be_local = finding["local_setting"] == true && has_local_settings();
  const bool may_be_toolkit = finding["other_toolkit"] == true && world_.toolkits().size() > 1;
  score_.require_true(has_guilty || may_be_local || may_be_toolkit, command + " lists",
                      finding["candidates"].dump() + " for " + move.kernel);
}

/// Where each state back to the kernel's latest rise was built here, blame must find that rise, and name its commit.
void HistoryReferee::examine_latest_rise(const Strings& line, const std::string& kernel, const json& finding) {
  Strings states{""};
  states.insert(states.end(), line.begin(), line.end());
  for (std::size_t at = 0; at + 1 < states.size() && is_known(states[at]) && is_known(states[at + 1]); ++at) {
    const Tree newer = world_.tree(states[at]);
    const Tree older = world_.tree(states[at + 1]);
    const Usages& before = world_.truth(older).kernels;
    if (!before.contains(kernel)) return;
    if (world_.truth(newer).kernels.at(kernel).spills <= before.at(kernel).spills) continue;
    const std::string what = kernel + " rose in " + label_of(states[at]);
    score_.require_answer(!finding.is_null(), "blame finds", what);
    // A generated header names no commit, by design.
    if (finding.is_null() || newer.at("tile.h.in") != older.at("tile.h.in")) return;
    const bool is_named = states[at].empty() ? finding["uncommitted"] == true && finding["candidates"].empty()
                                             : finding["commit"] == states[at] || finding["merged_in"] == states[at];
    score_.require_answer(is_named, "blame names", what + ", not " + finding["candidates"].dump());
    return;
  }
}

void HistoryReferee::examine_blame(const Strings& line) {
  std::map<std::string, json> findings;
  const json blamed = ask(world_, {"blame", "--metric", "spills"});
  for (json finding : blamed["findings"]) {
    findings[finding["current"]["symbol"]] = finding;
    if (finding["match"] == "renamed" || is_generated(finding["after"])) continue;
    finding["other_toolkit"] = finding["before"]["toolchain"] != finding["after"]["toolchain"];
    examine_attribution(finding, {.kernel = finding["after"]["symbol"]}, "blame");
  }
  if (has_local_settings()) return;
  const Tree tree = world_.tree();
  for (const auto& [kernel, usage] : world_.truth(tree).kernels) {
    if (!is_generated(kernel, tree)) examine_latest_rise(line, kernel, findings[kernel]);
  }
}

void HistoryReferee::examine_log() {
  std::set<std::pair<std::string, std::string>> logged;
  const json log = ask(world_, {"log", "*"});
  for (const json& series : log["series"]) {
    for (std::size_t at = 1; at < series["points"].size(); ++at) {
      json point = series["points"][at];
      const json& earlier = series["points"][at - 1]["kernel"];
      if (point["match"] == "renamed") continue;
      if (point["certain"] == true) logged.emplace(point["kernel"]["symbol"], point["commit"]);
      if (point["certain"] == false) point["commit"] = nullptr;
      if (is_generated(point["kernel"])) continue;
      point["other_toolkit"] = point["kernel"]["toolchain"] != earlier["toolchain"];
      const Usage before = usage_in(earlier);
      const Usage after = usage_in(point["kernel"]);
      Move move{.kernel = point["kernel"]["symbol"]};
      for (const auto metric : {&Usage::stack, &Usage::registers, &Usage::spills}) {
        if (after.*metric != before.*metric) move.metric = metric;
      }
      move.is_upward = after.*move.metric > before.*move.metric;
      examine_attribution(point, move, "log");
    }
  }
  const json at_head = ask(world_, {"blame", "*", "HEAD", "--metric", "spills"});
  for (const json& finding : at_head["findings"]) {
    if (finding["commit"].is_null() || finding["match"] == "renamed") continue;
    score_.require_true(logged.contains({finding["after"]["symbol"], finding["commit"]}), "log agrees with blame",
                        finding["after"]["symbol"]);
  }
}

void HistoryReferee::examine_budget() {
  const Tree tree = world_.tree();
  const bool is_up_to_date = world_.is_up_to_date();
  const bool has_local_setting = has_local_settings() || !world_.tunings().contains(tree.at(flag_header));
  if (!is_up_to_date && has_local_setting) return;  // which setting is meant is then anybody's guess
  int most = 0;
  for (const auto& [source, unit] : world_.truth(tree).units) {
    if (!world_.here().objects.contains(source)) return;  // nothing tells regblame of that source
    for (const auto& [kernel, usage] : unit.kernels) most = std::max(most, usage.spills);
  }
  const std::string strictness = world_.features().debug_builds ? "strict = true\n" : "";
  const bool must_answer = is_up_to_date && is_known("");
  fs::remove(world_.here().root / lock_file);  // its allowances would excuse spills over the budget too
  for (const int limit : {most, most - 1}) {
    if (limit < 0) continue;
    world_.write("regblame.toml", "[[budget]]\nspill_bytes = " + std::to_string(limit) + "\n" + strictness);
    const system::Outcome outcome = run_regblame(world_, {"check"});
    const json answer = json::parse(outcome.out);
    const std::string what = "exit " + std::to_string(outcome.status) + " with " + std::to_string(most) +
                             " on a budget of " + std::to_string(limit);
    score_.require_true(outcome.status != (limit < most ? 0 : 1), "check", what);
    if (must_answer && !doubts_generated_source(answer["doubts"].dump()))
      score_.require_answer(outcome.status != 2, "check", what + answer["doubts"].dump() + answer["unmeasured"].dump());
  }
  fs::remove(world_.here().root / "regblame.toml");
  if (tree.contains(lock_file)) world_.write(lock_file, tree.at(lock_file));
}

void HistoryReferee::examine_gc() {
  Strings states = world_.git({"rev-list", "--branches", "-n", "8"});
  states.emplace_back();
  const auto look = [&] {
    json kernels = json::array();
    for (const std::string& state : states) kernels.push_back(ask(world_, {"show", state})["kernels"]);
    return kernels;
  };
  const json before = look();
  world_.git({"reflog", "expire", "--expire=now", "--all"});
  ask(world_, {"gc", "--keep-days", "0"});
  world_.note("gc");
  const json after = look();
  score_.require_true(after == before, "gc",
                      "it changed what is shown of a state that is still reached: " + json::diff(before, after).dump());
  world_.forget_unreachable();
}

void HistoryReferee::examine(const Strings& line) {
  test::Random& random = world_.random();
  examine_show("");
  examine_show(random.one_of(world_.git({"rev-list", "--branches"})));
  examine_diff(line[random.below(std::min<std::size_t>(line.size(), 4))]);
  examine_blame(line);
  examine_log();
  examine_budget();
  if (random.below(10) == 0) examine_gc();
}

}  // namespace regblame::model_test
