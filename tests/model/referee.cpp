#include "tests/model/referee.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

namespace regblame::model {
namespace {

using core::Strings;
using nlohmann::json;

std::string name_of(const std::string& commit) {
  return commit.empty() ? "the working tree" : commit.substr(0, 7);
}

int spills_of(const json& kernel) {
  return kernel.at("spill_store_bytes");
}

}  // namespace

json Referee::ask(Strings arguments, const system::Environment& more) {
  std::erase(arguments, "");
  arguments.insert(arguments.begin(), "regblame");
  arguments.emplace_back("--json");
  const system::Outcome outcome = world_.run(arguments, more);
  status_ = outcome.status;
  if (outcome.out.empty()) throw std::runtime_error(core::join(arguments, " ") + " gave no answer: " + outcome.err);
  return json::parse(outcome.out);
}

void Referee::require_true(bool holds, const std::string& kind, const std::string& what) {
  ++score_.verified[kind];
  if (!holds) score_.false_answers.push_back(kind + ": " + what);
}

void Referee::require_answer(bool holds, const std::string& kind, const std::string& what) {
  ++score_.verified[kind + ", all measured"];
  if (!holds) score_.needless_doubts.push_back(kind + ": " + what);
}

bool Referee::is_true(const json& kernel, const Tree& tree) const {
  if (kernel["basis"] != "measured") return true;
  return tree.contains(kernel["source"]) && std::ranges::any_of(world_.locals(), [&](int local) {
           const std::map<std::string, int> spills = truth_of(tree, kernel["source"], local).spills;
           return spills.contains(kernel["symbol"]) && spills.at(kernel["symbol"]) == spills_of(kernel);
         });
}

bool Referee::is_known(const std::string& commit) {
  return !(commit.empty() && world_.has_stale_header()) && world_.was_compiled_here(world_.tree(commit));
}

bool Referee::moves(const std::string& commit, const std::string& kernel, bool upward) {
  const Strings parent = world_.git({"rev-parse", "-q", "--verify", commit.empty() ? "HEAD" : commit + "^"});
  return !parent.empty() && std::ranges::any_of(world_.locals(), [&](int local) {
    const auto before = spills_in(world_.tree(parent[0]), local);
    const auto after = spills_in(world_.tree(commit), local);
    if (!before.contains(kernel) || !after.contains(kernel)) return true;  // it came back, or two files have it
    return upward ? after.at(kernel) > before.at(kernel) : after.at(kernel) < before.at(kernel);
  });
}

void Referee::examine_show(const std::string& commit) {
  const bool is_built_here = commit.empty() && world_.is_up_to_date() && is_known("");
  const bool is_stale = commit.empty() && world_.has_stale_header();
  const Tree tree = world_.tree(commit);
  std::set<std::pair<std::string, std::string>> measured;
  const json shown = ask({"show", commit});
  for (const json& kernel : shown["kernels"]) {
    const std::string what =
        kernel["symbol"].get<std::string>() + " in " + name_of(commit) + " has " + kernel["spill_store_bytes"].dump();
    require_true(is_true(kernel, tree), "show", what);
    if (kernel["basis"] == "measured") measured.emplace(kernel["source"], kernel["symbol"]);
    if (is_built_here) {
      require_true(truth_of(tree, kernel["source"], world_.here().local).spills[kernel["symbol"]] == spills_of(kernel),
                   "show what was built here", what);
    }
  }
  for (const std::string& source : sources_of(tree)) {
    if (is_stale || !world_.was_compiled_here(tree, source)) continue;
    for (const auto& [kernel, spills] : truth_of(tree, source, 0).spills)
      require_answer(measured.contains({source, kernel}), "show", kernel + " in " + name_of(commit));
  }
}

void Referee::examine_diff(const std::string& commit) {
  const Tree before = world_.tree(commit);
  const Tree after = world_.tree();
  const json answer = ask({"diff", commit, "--all"});
  std::set<std::string> paired;
  for (const json& change : answer["changes"]) {
    const bool holds = (change["before"].is_null() || is_true(change["before"], before)) &&
                       (change["after"].is_null() || is_true(change["after"], after));
    require_true(holds, "diff", "from " + name_of(commit) + ": " + change["before"].dump() + change["after"].dump());
    if (!change["before"].is_null() && !change["after"].is_null()) paired.insert(change["after"]["symbol"]);
  }
  if (!is_known(commit) || !is_known("")) return;
  for (const auto& [kernel, spills] : spills_in(after, 0)) {
    if (spills_in(before, 0).contains(kernel))
      require_answer(paired.contains(kernel), "diff", kernel + " from " + name_of(commit));
  }
}

void Referee::examine_attribution(const json& finding, const std::string& kernel, bool upward,
                                  const std::string& command) {
  if (!finding["commit"].is_null()) {
    require_true(moves(finding["commit"], kernel, upward), command + " names",
                 name_of(finding["commit"]) + " for " + kernel);
    return;
  }
  Strings suspects = finding["candidates"];
  if (finding.value("uncommitted", false)) suspects.emplace_back();
  const bool has_guilty =
      std::ranges::any_of(suspects, [&](const std::string& commit) { return moves(commit, kernel, upward); });
  const bool may_be_local = finding["local_setting"] == true && world_.locals().size() > 1;
  require_true(has_guilty || may_be_local, command + " lists", finding["candidates"].dump() + " for " + kernel);
}

/// Where each state back to the kernel's latest rise was built here, blame must find that rise, and name its commit.
void Referee::examine_latest_rise(const Strings& line, const std::string& kernel, const json& finding) {
  Strings states{""};
  states.insert(states.end(), line.begin(), line.end());
  for (std::size_t at = 0; at + 1 < states.size() && is_known(states[at]) && is_known(states[at + 1]); ++at) {
    const Tree newer = world_.tree(states[at]);
    const Tree older = world_.tree(states[at + 1]);
    const auto before = spills_in(older, 0);
    if (!before.contains(kernel)) return;
    if (spills_in(newer, 0).at(kernel) <= before.at(kernel)) continue;
    const std::string what = kernel + " rose in " + name_of(states[at]);
    require_answer(!finding.is_null(), "blame finds", what);
    // A generated header names no commit, by design.
    if (finding.is_null() || newer.at("tile.h.in") != older.at("tile.h.in")) return;
    const bool is_named = states[at].empty() ? finding["uncommitted"] == true && finding["candidates"].empty()
                                             : finding["commit"] == states[at] || finding["merged_in"] == states[at];
    require_answer(is_named, "blame names", what + ", not " + finding["candidates"].dump());
    return;
  }
}

void Referee::examine_blame_and_log(const Strings& line) {
  std::map<std::string, json> findings;
  const json blamed = ask({"blame", "--metric", "spills"});
  for (const json& finding : blamed["findings"]) {
    findings[finding["current"]["symbol"]] = finding;
    if (finding["match"] != "renamed") examine_attribution(finding, finding["after"]["symbol"], true, "blame");
  }
  const std::map<std::string, int> kernels = spills_in(world_.tree(), 0);
  for (const auto& [kernel, spills] : kernels) {
    if (world_.locals().size() == 1) examine_latest_rise(line, kernel, findings[kernel]);
  }

  std::set<std::pair<std::string, std::string>> logged;
  const json log = ask({"log", "*"});
  for (const json& series : log["series"]) {
    for (std::size_t at = 1; at < series["points"].size(); ++at) {
      json point = series["points"][at];
      const std::string kernel = point["kernel"]["symbol"];
      if (point["match"] == "renamed") continue;
      if (point["certain"] == true) logged.emplace(kernel, point["commit"]);
      if (point["certain"] == false) point["commit"] = nullptr;
      examine_attribution(point, kernel, spills_of(point["kernel"]) > spills_of(series["points"][at - 1]["kernel"]),
                          "log");
    }
  }
  const json at_head = ask({"blame", "*", "HEAD", "--metric", "spills"});
  for (const json& finding : at_head["findings"]) {
    if (finding["commit"].is_null() || finding["match"] == "renamed") continue;
    require_true(logged.contains({finding["after"]["symbol"], finding["commit"]}), "log agrees with blame",
                 finding["after"]["symbol"]);
  }
}

void Referee::examine_budget() {
  const Tree tree = world_.tree();
  const bool is_up_to_date = world_.is_up_to_date();
  if (!is_up_to_date && world_.locals().size() > 1) return;  // which local flag is meant is then anybody's guess
  int most = 0;
  for (const std::string& source : sources_of(tree)) {
    if (!world_.here().objects.contains(source)) return;  // nothing tells regblame of that source
    for (const auto& [kernel, spills] : truth_of(tree, source, world_.here().local).spills)
      most = std::max(most, spills);
  }
  const fs::path file = world_.here().root / "regblame.toml";
  for (const int limit : {most, most - 1}) {
    if (limit < 0) continue;
    system::write_file(file, "[[budget]]\nspill_bytes = " + std::to_string(limit) + "\n");
    const json answer = ask({"check"});
    const std::string what = "exit " + std::to_string(status_) + " with " + std::to_string(most) + " on a budget of " +
                             std::to_string(limit);
    require_true(status_ != (limit < most ? 0 : 1), "check", what);
    if (is_up_to_date && is_known(""))
      require_answer(status_ != 2, "check", what + answer["doubts"].dump() + answer["unmeasured"].dump());
  }
  fs::remove(file);
}

/// Code that no unit reads may be what makes a generated header, so such a change needs the base's own build.
static bool changes_unread_header(const Tree& before, const Tree& after) {
  return std::ranges::any_of(after, [&](const auto& file) {
    const auto& [path, text] = file;
    const std::string use = "use " + std::string(core::file_name(path));
    const auto reads_it = [&](const auto& other) { return core::contains(other.second, use); };
    return path.starts_with("include/") && before.at(path) != text && std::ranges::none_of(after, reads_it);
  });
}

void Referee::examine_base(const std::string& base, bool with_command) {
  const Tree tree = world_.tree();
  const bool is_up_to_date = world_.is_up_to_date();
  const auto is_told_of = [&](const std::string& source) { return world_.here().objects.contains(source); };
  if (!std::ranges::all_of(sources_of(tree), is_told_of) || (!is_up_to_date && world_.locals().size() > 1)) return;
  const auto before = spills_in(world_.tree(base), world_.here().local);
  const auto after = spills_in(tree, world_.here().local);
  const auto count_kernels = [](const Tree& of) {
    std::size_t count = 0;
    for (const std::string& source : sources_of(of)) count += truth_of(of, source, 0).spills.size();
    return count;
  };
  const bool has_twins = count_kernels(tree) != after.size() || count_kernels(world_.tree(base)) != before.size();
  const bool some_went = std::ranges::any_of(before, [&](const auto& entry) { return !after.contains(entry.first); });
  const bool some_came = std::ranges::any_of(after, [&](const auto& entry) { return !before.contains(entry.first); });
  if (has_twins || (some_went && some_came)) return;  // which kernel is which is then a matter of opinion
  const bool is_worse = std::ranges::any_of(after, [&](const auto& entry) {
    return entry.second > (before.contains(entry.first) ? before.at(entry.first) : 0);
  });

  const json answer = ask({"check", "--base", base, with_command ? "--command=sh build.sh" : ""});
  const std::string kind = with_command ? "check --base --command" : "check --base";
  const std::string what = "exit " + std::to_string(status_) + " against " + name_of(base) + answer["doubts"].dump() +
                           answer["unmeasured"].dump() + answer["unmeasured_in_base"].dump();
  require_true(status_ != (is_worse ? 0 : 1), kind, what);
  const bool may_be_generator = world_.features().generated_header && changes_unread_header(world_.tree(base), tree);
  const bool is_all_known = is_up_to_date && is_known("") && is_known(base) && !may_be_generator;
  if (with_command || is_all_known) require_answer(status_ != 2, kind, what);
}

void Referee::examine_gc() {
  Strings states = world_.git({"rev-list", "--branches", "-n", "8"});
  states.emplace_back();
  const auto look = [&] {
    json figures = json::array();
    for (const std::string& state : states) figures.push_back(ask({"show", state})["kernels"]);
    return figures;
  };
  const json before = look();
  world_.git({"reflog", "expire", "--expire=now", "--all"});
  ask({"gc", "--keep-days", "0"});
  require_true(look() == before, "gc", "it changed what is shown of a state that is still reached");
  world_.forget_unreachable();
}

void Referee::examine() {
  test::Random& random = world_.random();
  const Strings line = world_.git({"rev-list", "--first-parent", "HEAD"});
  const auto recent = [&] { return line[random.below(std::min<std::size_t>(line.size(), 4))]; };
  examine_show("");
  examine_show(random.one_of(world_.git({"rev-list", "--branches"})));
  examine_diff(recent());
  examine_blame_and_log(line);
  examine_budget();
  examine_base(recent(), false);
  if (random.below(8) == 0) examine_base(recent(), true);
  if (random.below(16) == 0) examine_gc();
}

}  // namespace regblame::model
