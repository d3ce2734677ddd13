#include "tests/model/developer.hpp"

#include <algorithm>

namespace regblame::model_test {
namespace {

const std::vector<int> live_values{30, 38, 41, 45, 50, 57};

/// The edits that only some histories have. One that is listed twice is twice as likely.
Strings edits_for(const Features& features) {
  Strings edits;
  if (features.launch_sizes)
    edits.insert(edits.end(), {"block size", "largest block", "largest block", "registers", "stack"});
  if (features.toolkits) edits.insert(edits.end(), {"toolkit", "toolkit and kernel"});
  if (features.debug_builds) edits.insert(edits.end(), {"debug", "debug and kernel"});
  if (features.generated_sources) edits.insert(edits.end(), 2, "copied source");
  if (features.flags_from_header) edits.insert(edits.end(), 2, "flag header");
  return edits;
}

std::string with_number_at(std::string text, std::size_t at, int number) {
  return text.replace(at, text.find_first_not_of("0123456789", at) - at, std::to_string(number));
}

std::string with_number_raised(const std::string& text, const std::string& lead, int rise) {
  const std::size_t at = text.find(lead) + lead.size();
  return with_number_at(text, at, std::stoi(text.substr(at)) + rise);
}

}  // namespace

Developer::Developer(World& world) : world_(world), random_(world.random()) {
  add_source();
  add_source();
  if (world_.features().generated_sources) world_.write(copied_source, random_source(world_.features(), random_));
  commit();
  world_.build();
}

/// Changes the number after one of the places where `lead` stands.
void Developer::change_number(const std::string& path, const std::string& lead, const std::vector<int>& choices) {
  const std::string old_text = world_.tree().at(path);
  std::vector<std::size_t> places;
  for (std::size_t at = old_text.find(lead); at != std::string::npos; at = old_text.find(lead, at + 1))
    places.push_back(at + lead.size());
  if (places.empty()) return;
  const std::size_t place = places[random_.below(places.size())];
  const std::string text = with_number_at(old_text, place, choices[random_.below(choices.size())]);
  world_.write(path, text);
  const std::size_t line = text.rfind('\n', place) + 1;
  world_.note(path + ": " + text.substr(line, text.find('\n', place) - line));
}

/// Whichever of the two texts the file has becomes the other.
void Developer::replace_text(const std::string& path, const std::string& one, const std::string& other) {
  const std::string text = world_.tree().at(path);
  const bool has_one = contains(text, one);
  world_.write(path, has_one ? replace_all(text, one, other) : replace_all(text, other, one));
  world_.note(path + ": " + (has_one ? other : one));
}

void Developer::add_source() {
  const std::string path = "src/unit" + std::to_string(++names_) + ".cu";
  world_.write(path, random_source(world_.features(), random_));
  world_.note("add " + path);
}

void Developer::move_kernel() {
  const Tree now = world_.tree();
  const std::string from = random_.one_of(sources_of(now));
  const std::string to = random_.one_of(sources_of(now));
  const std::string& text = now.at(from);
  const std::size_t start = text.find("__global__");
  if (from == to || start == text.rfind("__global__")) return;
  const std::string kernel = text.substr(start, text.find('\n', text.find("<<<", start)) + 1 - start);
  world_.write(from, replace_all(text, kernel, ""));
  world_.write(to, now.at(to) + kernel);
  world_.note("move a kernel from " + from + " to " + to);
}

void Developer::edit_for_feature(const std::string& what, const std::string& source) {
  if (what == "block size") change_number(source, "<<<1, ", {32, 96, 128, 256, 384, 512});
  if (what == "largest block") change_number(source, "<<<1, ", {1024});
  if (what == "registers") change_number(source, "registers(", {24, 32, 40, 48, 50, 64, 72, 128});
  if (what == "stack") change_number(source, "stack(", {0, 16, 144});
  if (what.starts_with("toolkit")) replace_text(toolkit_file, "TOOLKIT = 1", "TOOLKIT = 2");
  if (what.starts_with("debug")) replace_text("Makefile", "DEBUG = -G", "DEBUG =");
  if (what.ends_with("and kernel")) change_number(source, "live(", live_values);
  if (what == "copied source") change_number(copied_source, "live(", live_values);
  if (what == "flag header") change_number(flag_header, "TUNE ", {0, 4, 13});
}

void Developer::edit() {
  const Strings sources = sources_of(world_.tree());
  const std::string source = random_.one_of(sources);
  if (const Strings special = edits_for(world_.features()); random_.below(special.size() + 5) < special.size()) {
    edit_for_feature(random_.one_of(special), source);
    return;
  }
  const std::string macro = random_.one_of({"P", "Q"});
  const std::string header = "include/" + lowercase(macro) + ".h";
  const std::vector<int> any{1, 7, 8, 12, 16, 99};
  const std::string what =
      random_.one_of({"kernel",   "kernel",    "kernel",      "header",      "header",      "remark",       "remark",
                      "document", "make flag", "make remark", "script flag", "script flag", "other script", "template",
                      "template", "local",     "local",       "add",         "rename",      "remove",       "move"});
  if (what == "kernel") change_number(source, "live(", live_values);
  if (what == "header") change_number(header, macro + " ", {0, 3, 6, 11});
  if (what == "remark") change_number(random_.one_of({source, header}), "remark ", any);
  if (what == "document") change_number("README.md", "remark ", any);
  if (what == "make flag") change_number("Makefile", "-DMAKE=", {0, 8, 16});
  if (what == "make remark") change_number("Makefile", "remark ", any);
  if (what == "script flag") change_number("build.sh", "-DSCRIPT=", {0, 7, 12});
  if (what == "other script") change_number("plot.py", "width = ", {640, 800, 1024});
  if (what == "template") change_number("tile.h.in", "TILE ", {0, 5, 9});
  if (what == "local" && world_.features().local_flags) world_.set_local(world_.here().local == 0 ? 12 : 0);
  if (what == "add" && sources.size() < 4) add_source();
  if (what == "rename") world_.act({"mv", source, "src/unit" + std::to_string(++names_) + ".cu"});
  if (what == "remove" && sources.size() > 2) world_.act({"rm", "-qf", source});
  if (what == "move") move_kernel();
}

void Developer::commit() {
  world_.git({"add", "-A"});
  const std::string subject = "step" + std::to_string(world_.steps().size());
  const Strings said = world_.git({"commit", "--allow-empty", "-m", subject});
  world_.note("commit " + said.at(0));
}

void Developer::use_git() {
  const std::string what = random_.one_of(
      {"branch", "switch", "switch", "merge", "merge", "rebase", "revert", "amend", "reset", "stash", "visit"});
  const std::string branch = random_.one_of(world_.git({"for-each-ref", "--format=%(refname:short)", "refs/heads"}));
  const Strings line = world_.git({"rev-list", "--first-parent", "HEAD"});
  if (what == "stash") world_.act({"stash", "-qu"});
  if (what == "amend" && line.size() > 1) {
    edit();
    world_.git({"add", "-A"});
    world_.act({"commit", "-q", "--amend", "--allow-empty", "--no-edit"});
  }
  if (!world_.git({"status", "--porcelain"}).empty()) commit();
  if (what == "branch")
    world_.act({"checkout", "-qb", "topic" + std::to_string(++names_),
                line[random_.below(std::min<std::size_t>(line.size(), 3))]});
  if (what == "switch") world_.act({"checkout", "-q", branch});
  if (what == "merge") world_.act({"merge", "--no-ff", "--no-edit", branch}, {"merge", "--abort"});
  if (what == "rebase") world_.act({"rebase", branch}, {"rebase", "--abort"});
  if (what == "revert" && line.size() > 1) world_.act({"revert", "--no-edit", line[0]}, {"revert", "--abort"});
  if (what == "reset" && line.size() > 1) world_.act({"reset", "-q", random_.one_of({"--soft", "--hard"}), "HEAD~"});
  if (what == "visit" && world_.act({"checkout", "-q", "--detach", random_.one_of(line)})) {
    world_.build();
    world_.act({"checkout", "-q", "-"});
  }
  if (sources_of(world_.tree()).empty()) add_source();
}

Wish Developer::continue_relapse() {
  Relapse& relapse = relapse_.value();
  const auto put = [&](const std::string& text, const std::string& step) {
    world_.write(relapse.source, text);
    world_.note(relapse.source + ": " + step);
    world_.build();
  };
  switch (relapse.stage) {
    case Relapse::Stage::cause: {
      commit();
      world_.act({"checkout", "-qb", "topic" + std::to_string(++names_)});
      const bool loses_occupancy = random_.below(3) == 0;
      relapse.bad_text = loses_occupancy ? with_number_raised(relapse.good_text, "registers(", 40)
                                         : with_number_raised(relapse.good_text, "live(", 20);
      put(relapse.bad_text, loses_occupancy ? "40 more registers" : "20 more live values");
      relapse.stage = Relapse::Stage::fix;
      return Wish::accept;
    }
    case Relapse::Stage::fix:
      commit();
      world_.act({"checkout", "-q", "-"});
      world_.act({"merge", "--no-ff", "--no-edit", "-"});
      put(relapse.good_text, "fix the loss");
      commit();
      relapse.stage = Relapse::Stage::bring_back;
      return Wish::nothing;
    case Relapse::Stage::bring_back:
      put(with_number_raised(relapse.bad_text, "live(", random_.below(2) == 0 ? 0 : -2), "bring the loss back");
      break;
  }
  relapse_.reset();
  return Wish::check;
}

Wish Developer::step() {
  const Features& features = world_.features();
  if (features.acceptances && !relapse_ && random_.below(6) == 0) {
    const Tree now = world_.tree();
    const std::string source = random_.one_of(sources_of(now));
    if (contains(now.at(source), "__global__")) relapse_ = {.source = source, .good_text = now.at(source)};
  }
  if (relapse_) return continue_relapse();

  Strings habits{"edit",
                 "edit build",
                 "edit commit",
                 "edit build commit",
                 "edit build commit",
                 "edit commit build",
                 "edit commit build",
                 "edit commit clean",
                 "edit edit commit clean",
                 "add commit",
                 "build",
                 "clean",
                 "git",
                 "git build",
                 "git clean"};
  if (features.other_checkouts) habits.insert(habits.end(), {"worktree", "worktree build", "import", "import"});
  if (features.killed_compiles)
    habits.insert(habits.end(), {"edit killed", "edit commit killed", "add killed", "add commit killed"});
  for (const std::string& what : split(random_.one_of(habits), " ")) {
    if (what == "edit") edit();
    if (what == "add" && sources_of(world_.tree()).size() < 4) add_source();
    if (what == "build") world_.build();
    if (what == "clean") world_.build({.from_clean = true});
    if (what == "killed") world_.build({.kills_a_compile = true});
    if (what == "commit") commit();
    if (what == "git") use_git();
    if (what == "worktree") world_.switch_worktree();
    if (what == "import") world_.import_from_job(random_.one_of(world_.git({"rev-list", "--branches", "-n", "6"})));
  }
  return Wish::nothing;
}

}  // namespace regblame::model_test
