#include "tests/model/world.hpp"

#include <algorithm>

#include "system/git.hpp"

namespace regblame::model {
namespace {

using core::Strings;

constexpr const char* build_script = R"sh(by_script="-DSCRIPT=0"
by_make=$(sed -n 's/^FLAGS = //p' Makefile)
mkdir -p build && cp tile.h.in build/tile.h && touch build/CMakeCache.txt
for source in src/*.cu; do
  nvcc -Iinclude -Ibuild $by_make $by_script "-DLOCAL=$LOCAL" -c "$source" -o "build/${source#src/}.o" || exit
done
)sh";

const Strings setup_files{"Makefile", "build.sh", "plot.py", "tile.h.in"};

std::string flag_in(const std::string& text, const std::string& name) {
  const std::size_t start = text.find("-D" + name + "=");
  return text.substr(start, text.find_first_of("\"\n", start) - start);
}

Strings flags_of(const Tree& tree, int local) {
  return {flag_in(tree.at("Makefile"), "MAKE"), flag_in(tree.at("build.sh"), "SCRIPT"),
          "-DLOCAL=" + std::to_string(local)};
}

/// All that a build tool looks at to decide whether an object is up to date.
Strings ingredients_of(const Tree& tree, const std::string& source, int local) {
  Strings all = truth_of(tree, source, local).texts;
  std::ranges::copy(flags_of(tree, local), std::back_inserter(all));
  return all;
}

Tree tree_on_disk(const fs::path& root) {
  Tree tree;
  for (const std::string folder : {"", "src/", "include/"}) {
    for (const system::FolderEntry& entry : system::entries_of(root / folder)) {
      if (!entry.is_folder) tree[folder + entry.name] = system::read_file(root / folder / entry.name);
    }
  }
  return tree;
}

}  // namespace

Strings sources_of(const Tree& tree) {
  Strings sources;
  for (const auto& [path, text] : tree) {
    if (path.ends_with(".cu")) sources.push_back(path);
  }
  return sources;
}

Compiled truth_of(const Tree& tree, const std::string& source, int local) {
  Macros macros;
  for (const std::string& flag : flags_of(tree, local))
    macros[flag.substr(2, flag.find('=') - 2)] = std::stoi(flag.substr(flag.find('=') + 1));
  return compile(tree.at(source), macros,
                 [&](const std::string& name) { return tree.at(name == "tile.h" ? "tile.h.in" : "include/" + name); });
}

std::map<std::string, int> spills_in(const Tree& tree, int local) {
  std::map<std::string, int> spills;
  Strings twice;
  for (const std::string& source : sources_of(tree)) {
    for (const auto& [kernel, bytes] : truth_of(tree, source, local).spills) {
      if (!spills.emplace(kernel, bytes).second) twice.push_back(kernel);
    }
  }
  for (const std::string& kernel : twice) spills.erase(kernel);
  return spills;
}

World::World(unsigned seed)
    : random_(seed),
      features_{.local_flags = (seed & 1U) != 0,
                .generated_header = (seed & 2U) != 0,
                .other_checkouts = (seed & 4U) != 0,
                .throw_away_folders = (seed & 8U) != 0},
      checkouts_{{top_.path() / "main"}} {
  environment_ = {{"PATH", REGBLAME_STAND_IN_DIR ":" REGBLAME_BIN_DIR ":" + system::variable("PATH")},
                  {"HOME", top_.path()},
                  {"TMPDIR", top_.path()},
                  {"XDG_RUNTIME_DIR", top_.path()},
                  {"GIT_CONFIG_NOSYSTEM", "1"},
                  {"GIT_EDITOR", "true"},
                  {"REGBLAME_IDLE_SECONDS", "20"}};
  system::write_file(top_.path() / ".gitconfig", "[user]\nname = Tester\nemail = tester@example.invalid\n");
  write(".gitignore", "/build/\n");
  write("Makefile", "FLAGS = -DMAKE=0\n\n\n\n# remark 0\n");
  write("build.sh", build_script);
  write("plot.py", "width = 0\n");
  write("README.md", "remark 0\n");
  write("tile.h.in", "set TILE 0\n");
  write("include/p.h", "set P 0\n\n\n\nremark 0\n");
  write("include/q.h", "set Q 0\n\n\n\nremark 0\n");
  add_source();
  add_source();
  act({"init", "-q", "-b", "main"});
  commit();
  build(checkouts_[0], true);
}

World::~World() {
  for (const fs::path& root : {checkouts_[0].root, top_.path() / "job"}) {
    if (system::is_present(root)) run({"regblame", "-C", root, "daemon", "stop"});
  }
}

system::Outcome World::run(const Strings& command, const system::Environment& more) const {
  system::Command whole{command, here().root, environment_, ""};
  whole.arguments[0] = system::find_programs(command[0], environment_.at("PATH"), "/").at(0);
  // Commit ids then depend on the seed alone.
  const std::string date = std::to_string(1'700'000'000 + 60 * steps_.size()) + " +0000";
  whole.environment->insert(
      {{"GIT_AUTHOR_DATE", date}, {"GIT_COMMITTER_DATE", date}, {"LOCAL", std::to_string(here().local)}});
  whole.environment->insert(more.begin(), more.end());
  return system::run(whole);
}

Strings World::git(Strings arguments) const {
  arguments.insert(arguments.begin(), "git");
  return core::split(run(arguments).out, "\n");
}

bool World::act(const Strings& arguments, const Strings& undo) {
  Strings command{"git"};
  command.insert(command.end(), arguments.begin(), arguments.end());
  const bool done = run(command).status == 0;
  if (!done && !undo.empty()) git(undo);
  steps_.push_back(core::join(command, " ") + (done ? "" : " (failed)"));
  return done;
}

const Tree& World::tree(const std::string& commit) {
  if (commit.empty()) return trees_[""] = tree_on_disk(here().root);
  const auto [entry, is_new] = trees_.try_emplace(commit);
  if (!is_new) return entry->second;
  const system::Git repository(here().root, environment_);
  const std::vector<system::TreeEntry> files = repository.entries(commit);
  const Strings texts = repository.blobs(files, std::string::npos);
  for (std::size_t at = 0; at < files.size(); ++at) entry->second[files[at].path] = texts[at];
  return entry->second;
}

Strings World::compile_key(const Tree& tree, const std::string& source, const Checkout& checkout) const {
  Strings key = ingredients_of(tree, source, checkout.local);
  key.insert(key.end(), {source, checkout.root});
  for (const std::string& path : setup_files) key.push_back(tree.at(path));
  return key;
}

bool World::was_compiled_here(const Tree& tree, const std::string& source) const {
  return compiled_.contains(compile_key(tree, source, here()));
}

bool World::was_compiled_here(const Tree& tree) const {
  return std::ranges::all_of(sources_of(tree),
                             [&](const std::string& source) { return was_compiled_here(tree, source); });
}

bool World::is_up_to_date() {
  const Tree& now = tree();
  return !has_stale_header() && std::ranges::all_of(sources_of(now), [&](const std::string& source) {
    return here().objects.contains(source) && here().objects.at(source) == ingredients_of(now, source, here().local);
  });
}

bool World::has_stale_header() {
  const auto generated = system::read_file_if_present(here().root / "build/tile.h");
  return features_.generated_header && generated && generated != tree().at("tile.h.in");
}

void World::forget_unreachable() {
  Strings states = git({"rev-list", "--branches"});
  states.emplace_back();
  std::set<Strings> kept;
  for (const std::string& state : states) {
    const Tree& reached = tree(state);
    for (const std::string& source : sources_of(reached)) {
      for (const Checkout& checkout : checkouts_)
        kept.insert(compiled_.extract(compile_key(reached, source, checkout)));
    }
  }
  compiled_ = std::move(kept);
  for (Checkout& checkout : checkouts_) checkout.objects.clear();
}

void World::write(const std::string& path, const std::string& text) {
  system::write_file(here().root / path, text);
}

/// Changes the first number of one of the lines that begin with `lead`.
void World::change_number(const std::string& path, const std::string& lead, const std::vector<int>& choices) {
  std::string text = tree().at(path);
  std::vector<std::size_t> starts;
  for (const std::string_view line : core::lines_of(text)) {
    if (line.starts_with(lead)) starts.push_back(static_cast<std::size_t>(line.data() - text.data()));
  }
  if (starts.empty()) return;
  const std::size_t line = starts[random_.below(starts.size())];
  const std::size_t first = text.find_first_of("0123456789", line);
  text.replace(first, text.find_first_not_of("0123456789", first) - first,
               std::to_string(choices[random_.below(choices.size())]));
  write(path, text);
  steps_.push_back(path + ": " + text.substr(line, text.find('\n', line) - line));
}

void World::add_source() {
  std::string text = "use " + random_.one_of({"p.h", "q.h"}) + "\n";
  if (features_.generated_header && random_.below(3) > 0) text += "use tile.h\n";
  for (int kernel = 0; kernel < 2; ++kernel) {
    std::string name;
    while (name.size() < 8) name += random_.text("bcdfghjklmnpqrstvwxz", 1);
    text += "\n\n\ngpu " + name + " " + std::to_string(30 + random_.below(20));
    for (const char* macro : {"P", "Q", "MAKE", "SCRIPT", "LOCAL", "TILE"})
      text += random_.below(2) == 0 ? std::string(" ") + macro : "";
    text += "\n";
  }
  const std::string path = "src/unit" + std::to_string(++names_) + ".cu";
  write(path, text + "\n\n\nremark 0\n");
  steps_.push_back("add " + path);
}

void World::move_kernel() {
  const Tree now = tree();
  const std::string from = random_.one_of(sources_of(now));
  const std::string to = random_.one_of(sources_of(now));
  if (from == to || truth_of(now, from, 0).spills.size() < 2) return;
  const std::string line = "gpu " + std::string(core::between(now.at(from), "gpu ", "\n").value()) + "\n";
  write(from, core::replace_all(now.at(from), line, ""));
  write(to, now.at(to) + line);
  steps_.push_back("move a kernel from " + from + " to " + to);
}

void World::edit() {
  const Strings sources = sources_of(tree());
  const std::string source = random_.one_of(sources);
  const std::string header = random_.one_of({"include/p.h", "include/q.h"});
  const std::vector<int> any{1, 7, 8, 12, 16, 99};
  const std::string what =
      random_.one_of({"kernel",   "kernel",    "kernel",      "header",      "header",      "remark",       "remark",
                      "document", "make flag", "make remark", "script flag", "script flag", "other script", "template",
                      "template", "local",     "local",       "add",         "rename",      "remove",       "move"});
  if (what == "kernel") change_number(source, "gpu", {30, 38, 41, 45, 50, 57});
  if (what == "header") change_number(header, "set", {0, 3, 6, 11});
  if (what == "remark") change_number(random_.one_of({source, header}), "remark", any);
  if (what == "document") change_number("README.md", "remark", any);
  if (what == "make flag") change_number("Makefile", "FLAGS", {0, 8, 16});
  if (what == "make remark") change_number("Makefile", "# remark", any);
  if (what == "script flag") change_number("build.sh", "by_script", {0, 7, 12});
  if (what == "other script") change_number("plot.py", "width", {640, 800, 1024});
  if (what == "template") change_number("tile.h.in", "set", {0, 5, 9});
  if (what == "local" && features_.local_flags) {
    locals_.insert(checkouts_[current_].local = here().local == 0 ? 12 : 0);
    steps_.push_back("LOCAL=" + std::to_string(here().local));
  }
  if (what == "add" && sources.size() < 4) add_source();
  if (what == "rename") act({"mv", source, "src/unit" + std::to_string(++names_) + ".cu"});
  if (what == "remove" && sources.size() > 2) act({"rm", "-qf", source});
  if (what == "move") move_kernel();
}

/// As Ninja would: what is up to date is left alone.
void World::build(Checkout& checkout, bool from_clean) {
  std::optional<system::TemporaryFolder> throw_away;
  if (features_.throw_away_folders) throw_away.emplace("pip-", top_.path());
  if (from_clean || throw_away) checkout.objects.clear();
  const fs::path folder = throw_away ? throw_away->path() : checkout.root / "build";
  const Tree now = tree_on_disk(checkout.root);
  system::write_file(folder / "CMakeCache.txt", "");
  system::write_file(folder / "tile.h", now.at("tile.h.in"));
  Strings built;
  for (const std::string& source : sources_of(now)) {
    const Strings ingredients = ingredients_of(now, source, checkout.local);
    if (std::exchange(checkout.objects[source], ingredients) == ingredients) continue;
    Strings command{"env", "-C", checkout.root, "regblame-launch", "nvcc", "-Iinclude", "-I" + folder.string()};
    std::ranges::copy(flags_of(now, checkout.local), std::back_inserter(command));
    command.insert(command.end(), {"-c", source, "-o", folder / (source.substr(4) + ".o")});
    const system::Outcome outcome = run(command);
    if (outcome.status != 0 || !outcome.err.empty()) throw std::runtime_error("a compile went wrong: " + outcome.err);
    compiled_.insert(compile_key(now, source, checkout));
    built.push_back(source);
  }
  steps_.push_back("build in " + checkout.root.filename().string() + ": " + core::join(built, " "));
}

void World::commit() {
  git({"add", "-A"});
  act({"commit", "-q", "--allow-empty", "-m", "step" + std::to_string(steps_.size())});
  steps_.back() += " = " + git({"rev-parse", "--short", "HEAD"}).at(0);
}

void World::use_git() {
  const std::string what = random_.one_of(
      {"branch", "switch", "switch", "merge", "merge", "rebase", "revert", "amend", "reset", "stash", "visit"});
  const std::string branch = random_.one_of(git({"for-each-ref", "--format=%(refname:short)", "refs/heads"}));
  const Strings line = git({"rev-list", "--first-parent", "HEAD"});
  if (what == "stash") act({"stash", "-qu"});
  if (what == "amend" && line.size() > 1) {
    edit();
    git({"add", "-A"});
    act({"commit", "-q", "--amend", "--allow-empty", "--no-edit"});
  }
  if (!git({"status", "--porcelain"}).empty()) commit();
  if (what == "branch")
    act({"checkout", "-qb", "topic" + std::to_string(++names_),
         line[random_.below(std::min<std::size_t>(line.size(), 3))]});
  if (what == "switch") act({"checkout", "-q", branch});
  if (what == "merge") act({"merge", "--no-ff", "--no-edit", branch}, {"merge", "--abort"});
  if (what == "rebase") act({"rebase", branch}, {"rebase", "--abort"});
  if (what == "revert" && line.size() > 1) act({"revert", "--no-edit", line[0]}, {"revert", "--abort"});
  if (what == "reset" && line.size() > 1) act({"reset", "-q", random_.one_of({"--soft", "--hard"}), "HEAD~"});
  if (what == "visit" && act({"checkout", "-q", "--detach", random_.one_of(line)})) {
    build(checkouts_[current_], false);
    act({"checkout", "-q", "-"});
  }
  if (sources_of(tree()).empty()) add_source();
}

void World::import_from_job() {
  Checkout job{top_.path() / "job", features_.local_flags ? 3 : 0};
  locals_.insert(job.local);
  if (!system::is_present(job.root)) git({"clone", "-q", "--shared", checkouts_[0].root, job.root});
  act({"-C", job.root, "checkout", "-q", "--detach", random_.one_of(git({"rev-list", "--branches", "-n", "6"}))});
  build(job, true);
  const fs::path file = top_.path() / "export.jsonl";
  run({"regblame", "-C", job.root, "export", file});
  if (run({"regblame", "import", file}).status != 0) throw std::runtime_error("an export was refused");
  steps_.emplace_back("import");
}

void World::switch_worktree() {
  if (checkouts_.size() == 1) {
    act({"worktree", "add", "-q", "-b", "second", top_.path() / "second"});
    checkouts_.push_back({top_.path() / "second"});
  }
  current_ = 1 - current_;
  steps_.push_back("cd " + here().root.filename().string());
}

void World::step() {
  Strings habits{"edit",
                 "edit build",
                 "edit commit",
                 "edit build commit",
                 "edit build commit",
                 "edit commit build",
                 "edit commit build",
                 "edit commit clean",
                 "edit edit commit clean",
                 "build",
                 "clean",
                 "git",
                 "git build",
                 "git clean"};
  if (features_.other_checkouts) habits.insert(habits.end(), {"worktree", "worktree build", "import", "import"});
  for (const std::string& what : core::split(random_.one_of(habits), " ")) {
    if (what == "edit") edit();
    if (what == "build" || what == "clean") build(checkouts_[current_], what == "clean");
    if (what == "commit") commit();
    if (what == "git") use_git();
    if (what == "worktree") switch_worktree();
    if (what == "import") import_from_job();
  }
}

}  // namespace regblame::model
