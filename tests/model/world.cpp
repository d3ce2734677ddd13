#include "tests/model/world.hpp"

#include <algorithm>

#include "system/git.hpp"

namespace regblame::model_test {
namespace {

fs::path make_top_directory(unsigned seed, std::optional<system::TemporaryDirectory>& temporary) {
  const fs::path kept = system::variable("MODEL_KEEP_DIR");
  if (kept.empty()) return temporary.emplace("rb-model-").path();
  fs::path top = system::real_path(kept / ("seed-" + std::to_string(seed)));
  if (!fs::create_directories(top)) throw std::runtime_error(top.string() + " is there already");
  return top;
}

system::Environment environment_below(const fs::path& top) {
  std::string programs = system::variable("MODEL_BIN_DIR");
  if (programs.empty()) programs = REGBLAME_BIN_DIR;
  return {{"PATH", REGBLAME_STAND_IN_DIR "/1:" + system::real_path(programs).string() + ":" + system::variable("PATH")},
          {"TOOLKITS", REGBLAME_STAND_IN_DIR},
          {"STAND_IN_VICTIM", top / "victim"},
          {"HOME", top},
          {"TMPDIR", top},
          {"XDG_RUNTIME_DIR", top},
          {"GIT_CONFIG_NOSYSTEM", "1"},
          {"GIT_EDITOR", "true"},
          {"REGBLAME_IDLE_SECONDS", "20"}};
}

/// All that a build tool looks at to decide whether an object is up to date.
Strings ingredients_of(const TrueUnit& unit) {
  Strings all = unit.texts;
  all.insert(all.end(), unit.command.begin(), unit.command.end());
  return all;
}

Tree tree_on_disk(const fs::path& root) {
  Tree tree;
  for (const std::string directory : {"", "src/", "csrc/", "include/"}) {
    for (const system::DirectoryEntry& entry : system::entries_of(root / directory)) {
      if (entry.is_directory || entry.name == ".git") continue;
      tree[directory + entry.name] = system::read_file(root / directory / entry.name);
    }
  }
  return tree;
}

}  // namespace

World::World(unsigned seed)
    : random_(seed),
      features_(features_of(seed)),
      top_(make_top_directory(seed, temporary_)),
      environment_(environment_below(top_)),
      truth_(top_, environment_),
      checkouts_{{top_ / "main"}} {
  system::write_file(top_ / ".gitconfig",
                     "[user]\nname = Tester\nemail = tester@example.invalid\n[maintenance]\nauto = false\n");
  for (const auto& [path, text] : first_files(features_)) write(path, text);
  act({"init", "-q", "-b", "main"});
}

World::~World() {
  for (const fs::path& root : {checkouts_[0].root, top_ / "job"}) {
    if (system::is_present(root)) run({"regblame", "-C", root, "daemon", "stop"});
  }
}

system::Outcome World::run(const Strings& command) const {
  system::Command whole{command, here().root, environment_, ""};
  whole.arguments[0] = system::find_programs(command[0], environment_.at("PATH"), "/").at(0);
  whole.environment->emplace("LOCAL", std::to_string(here().local));
  if (command[0] == "git") {
    // Commit ids then depend on the seed alone.
    const std::string date = std::to_string(1'700'000'000 + 60 * changes_.size()) + " +0000";
    whole.environment->insert({{"GIT_AUTHOR_DATE", date}, {"GIT_COMMITTER_DATE", date}});
  }
  return system::run(whole);
}

Strings World::git(Strings arguments) const {
  arguments.insert(arguments.begin(), "git");
  return split(run(arguments).out, "\n");
}

bool World::act(const Strings& arguments, const Strings& undo) {
  Strings command{"git"};
  command.insert(command.end(), arguments.begin(), arguments.end());
  const bool done = run(command).status == 0;
  if (!done && !undo.empty()) git(undo);
  note(join(command, " ") + (done ? "" : " (failed)"));
  return done;
}

void World::write(const std::string& path, const std::string& text) const {
  system::write_file(here().root / path, text);
}

Tree World::tree(const std::string& commit) {
  if (commit.empty()) return tree_on_disk(here().root);
  const auto [entry, is_new] = trees_.try_emplace(commit);
  if (!is_new) return entry->second;
  const system::Git repository(here().root, environment_);
  const std::vector<system::TreeEntry> files = repository.entries(commit);
  const Strings texts = repository.blobs(files, std::string::npos);
  for (std::size_t at = 0; at < files.size(); ++at) entry->second[files[at].path] = texts[at];
  return entry->second;
}

const std::string& World::parent_of(const std::string& commit) {
  if (!parents_.contains(commit)) {
    for (const std::string& line : git({"rev-list", "--parents", commit})) {
      const Strings ids = split(line, " ");
      parents_[ids[0]] = ids.size() > 1 ? ids[1] : "";
    }
  }
  return parents_.at(commit);
}

void World::set_local(int local) {
  checkouts_[current_].local = local;
  locals_.insert(local);
  note("LOCAL=" + std::to_string(local));
}

void World::switch_worktree() {
  if (checkouts_.size() == 1) {
    act({"worktree", "add", "-q", "-b", "second", top_ / "second"});
    checkouts_.push_back({top_ / "second"});
  }
  current_ = 1 - current_;
  note("cd " + here().root.filename().string());
}

void World::note_build_of(const Tree& tree) {
  tunings_.insert(tree.at(flag_header));
  if (tree.contains(toolkit_file)) toolkits_.insert(tree.at(toolkit_file));
}

void World::start_killing(const std::string& source) const {
  system::write_file(top_ / "victim", std::string(file_name(source)) + "\n");
}

bool World::stop_killing() const {
  const bool has_killed = system::read_file(top_ / "victim").ends_with("killed\n");
  fs::remove(top_ / "victim");
  return has_killed;
}

void World::compile_in(const Checkout& checkout, const TrueUnit& unit, const fs::path& directory,
                       bool is_killed) const {
  Strings command{"env", "-C", checkout.root, "regblame-launch"};
  for (const std::string& word : unit.command) command.push_back(word == "-Ibuild" ? "-I" + directory.string() : word);
  command.back() = directory / file_name(command.back());
  const system::Outcome outcome = run(command);
  const bool went_well = is_killed ? outcome.status != 0 : outcome.status == 0 && outcome.err.empty();
  if (!went_well) throw std::runtime_error("a compile went wrong: " + outcome.err);
}

/// As Ninja would: it runs the commands of a clean build, and leaves alone what is up to date.
void World::build_in(Checkout& checkout, BuildOptions options) {
  std::optional<system::TemporaryDirectory> throw_away;
  if (features_.throw_away_directories) throw_away.emplace("pip-", top_);
  if (options.from_clean || throw_away) checkout.objects.clear();
  const fs::path directory = throw_away ? throw_away->path() : checkout.root / "build";
  const Tree now = tree_on_disk(checkout.root);
  const TrueBuild& wanted = truth(now, checkout.local);
  system::write_file(directory / "CMakeCache.txt", "");
  system::write_file(directory / "tile.h", now.at("tile.h.in"));
  if (now.contains(copied_source)) system::write_file(checkout.root / generated_source, now.at(copied_source));
  note_build_of(now);

  Strings outdated;
  for (const auto& [source, unit] : wanted.units) {
    const auto object = checkout.objects.find(source);
    if (object == checkout.objects.end() || object->second != ingredients_of(unit)) outdated.push_back(source);
  }
  const std::string victim = options.kills_a_compile && !outdated.empty() ? random_.one_of(outdated) : "";
  std::string step = "build in " + checkout.root.filename().string() + ":";
  for (const std::string& source : outdated) {
    const TrueUnit& unit = wanted.units.at(source);
    step += " " + source;
    if (source == victim) {
      start_killing(source);
      compile_in(checkout, unit, directory, true);
      stop_killing();
      checkout.killed.insert(source);
      if (checkout.objects.contains(source)) checkout.objects[source].clear();
      step += " (killed)";
      const bool keeps_going = random_.below(2) == 0;
      if (keeps_going) continue;
      break;
    }
    compile_in(checkout, unit, directory, false);
    checkout.killed.erase(source);
    checkout.objects[source] = ingredients_of(unit);
    compiled_.insert(compile_key(now, source, checkout));
  }
  note(step);

  const bool is_whole = victim.empty() && outdated.size() == wanted.units.size();
  if (is_whole && git({"-C", checkout.root, "ls-files", "--others", "--exclude-standard"}).empty())
    clean_builds_.emplace(checkout.root, now);
}

void World::build(BuildOptions options) {
  build_in(checkouts_[current_], options);
}

void World::import_from_job(const std::string& commit) {
  Checkout job{top_ / "job", features_.local_flags ? 3 : 0};
  locals_.insert(job.local);
  if (!system::is_present(job.root)) git({"clone", "-q", "--shared", checkouts_[0].root, job.root});
  act({"-C", job.root, "checkout", "-q", "--detach", commit});
  build_in(job, {.from_clean = true});
  const fs::path file = top_ / "export.jsonl";
  run({"regblame", "-C", job.root, "export", file});
  if (run({"regblame", "import", file}).status != 0) throw std::runtime_error("an export was refused");
  note("import");
}

Strings World::compile_key(const Tree& tree, const std::string& source, const Checkout& checkout) {
  Strings key = ingredients_of(truth(tree, checkout.local).units.at(source));
  key.push_back(checkout.root);
  for (const auto& [path, text] : tree) {
    if (kind_of(path) == FileKind::build_configuration) key.push_back(text);
  }
  return key;
}

bool World::was_compiled_here(const Tree& tree, const std::string& source) {
  return compiled_.contains(compile_key(tree, source, here()));
}

bool World::was_compiled_here(const Tree& tree) {
  return std::ranges::all_of(truth(tree).units, [&](const auto& unit) { return was_compiled_here(tree, unit.first); });
}

bool World::is_up_to_date() {
  return !has_stale_generated_file() && std::ranges::all_of(truth(tree()).units, [&](const auto& entry) {
    const auto object = here().objects.find(entry.first);
    return object != here().objects.end() && object->second == ingredients_of(entry.second);
  });
}

bool World::has_stale_generated_file() {
  const auto is_stale = [&](const std::string& copy, const std::string& original) {
    const auto text = system::read_file_if_present(here().root / copy);
    return text && *text != system::read_file(here().root / original);
  };
  return (features_.generated_header && is_stale("build/tile.h", "tile.h.in")) ||
         is_stale(generated_source, copied_source);
}

void World::forget_unreachable() {
  Strings states = git({"rev-list", "--branches"});
  states.emplace_back();
  std::set<Strings> kept;
  std::set<Tree> reached;
  for (const std::string& state : states) reached.insert(tree(state));
  for (const Tree& files : reached) {
    for (const Checkout& checkout : checkouts_) {
      for (const auto& [source, unit] : truth(files, checkout.local).units)
        kept.insert(compiled_.extract(compile_key(files, source, checkout)));
    }
  }
  compiled_ = std::move(kept);
  std::erase_if(clean_builds_, [&](const auto& build) { return !reached.contains(build.second); });
  for (Checkout& checkout : checkouts_) checkout.objects.clear();
}

}  // namespace regblame::model_test
