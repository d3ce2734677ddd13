#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "cli/commands/commands.hpp"
#include "output/json.hpp"
#include "output/wording.hpp"
#include "replay/build_trees.hpp"
#include "replay/checker.hpp"
#include "system/checkout.hpp"

namespace regblame::cli {
namespace {

using replay::TreeCommand;

struct Diagnosis {
  std::string code;
  std::string text;
  std::string remedy;
  bool serious = true;
};

struct Examination {
  std::vector<Diagnosis> found;
  Json units = Json::array();
  core::Config config;
};

constexpr const char* use_module = "configure with -DCMAKE_PROJECT_INCLUDE=$(regblame --cmake-include)";

void examine_tools(Examination& exam) {
  const auto nvcc = system::find_program("nvcc");
  const auto has = [&](const char* name) {
    return system::find_program(name) || (nvcc && system::is_present(system::real_path(*nvcc).parent_path() / name));
  };
  if (!has("git")) exam.found.push_back({"missing_tool", "git is not on PATH, so there is no history", "install git"});
  if (!has("nvcc") && !has("nvfortran"))
    exam.found.push_back({"missing_tool", "neither nvcc nor nvfortran is on PATH",
                          "that is fine if the build names it by its path", false});
  for (const auto& [name, use] : {std::pair("nvdisasm", "'explain' names no source lines"),
                                  std::pair("cuobjdump", "'inspect' reads no binaries")}) {
    if (!has(name))
      exam.found.push_back({"missing_tool", fmt::format("{} is not there, so {}", name, use),
                            fmt::format("install the toolkit's cuda-{} package", name), false});
  }
  if (system::is_on(system::variable("REGBLAME_DISABLE")))
    exam.found.push_back({"disabled", "REGBLAME_DISABLE is set, so nothing is recorded", "unset it"});
  if (core::contains(system::variable("CCACHE_PREFIX"), "regblame")) {
    exam.found.push_back({"cache_order", "with regblame in CCACHE_PREFIX, cache hits are not recorded",
                          "put it in front instead: regblame-launch ccache nvcc"});
  }
}

/// compile_commands.json leaves launchers out, so for Makefiles the recipes themselves are read.
std::vector<TreeCommand> commands_in(const fs::path& tree) {
  if (system::is_present(tree / "build.ninja"))
    return replay::commands_of_tree(tree).value_or(std::vector<TreeCommand>{});
  std::vector<TreeCommand> commands;
  for (const std::string& folder :
       core::split(system::read_file_if_present(tree / "CMakeFiles/TargetDirectories.txt").value_or(""), "\n")) {
    const std::string flags = system::read_file_if_present(fs::path(folder) / "flags.make").value_or("");
    for (const char* recipes : {"build.make", "dlink.txt"}) {
      for (const std::string& line :
           core::split(system::read_file_if_present(fs::path(folder) / recipes).value_or(""), "\n")) {
        std::string whole =
            core::replace_all(line, "$(CUDA_FLAGS)", core::between(flags, "\nCUDA_FLAGS =", "\n").value_or(""));
        for (const char* variable : {"$(CUDA_DEFINES)", "$(CUDA_INCLUDES)"})
          whole = core::replace_all(whole, variable, "");
        TreeCommand command = replay::understand(
            {whole.starts_with("\tcd ") ? tree : fs::path(folder).parent_path().parent_path(), {}, whole, {}, true});
        if (!command.compiler.empty() && !core::contains(line, " -S ")) commands.push_back(std::move(command));
      }
    }
  }
  return commands;
}

std::ptrdiff_t place_of(const TreeCommand& command, std::string_view program) {
  const auto found = std::ranges::find_if(
      command.launchers, [&](const std::string& word) { return core::contains(core::file_name(word), program); });
  return found == command.launchers.end() ? -1 : found - command.launchers.begin();
}

bool is_watched(const TreeCommand& command) {
  return place_of(command, "regblame") >= 0 ||
         system::real_path(system::find_program(command.compiler).value_or("/")).filename() == "regblame-launch";
}

void examine_tree(Session& session, const fs::path& tree, const std::set<std::string>& measured, Examination& exam) {
  const fs::path& root = session.project().root;
  const std::string name = tree.lexically_relative(root).string();
  const auto ninja_tree = ninja::Tree::at(tree);
  auto headers = ninja_tree ? ninja_tree->headers() : std::map<fs::path, core::Strings>{};
  std::map<std::string, std::size_t> counts;
  for (const TreeCommand& command : commands_in(tree)) {
    const core::CompileCommand& parsed = command.parsed;
    if (command.compiler.empty() || !command.edge.by_default) continue;
    if (parsed.sources.empty()) {
      if (parsed.product == core::Product::device_link && !is_watched(command)) ++counts["device_link"];
      continue;
    }
    const std::string source = fs::path(parsed.sources[0]).lexically_relative(root).string();
    const bool ptx_only = parsed.output_suffix != ".ptx" && parsed.architectures.empty() &&
                          !parsed.link_time_optimised && std::ranges::any_of(parsed.flags, [](const std::string& flag) {
                            return core::is_architecture_flag(flag) && core::contains(flag, "compute_");
                          });
    if (core::is_turned_off(source, exam.config)) continue;
    const std::ptrdiff_t cache = place_of(command, "ccache");
    if (!is_watched(command)) ++counts["no_launcher"];
    if (cache >= 0 && cache < place_of(command, "regblame")) ++counts["cache_order"];
    if (ptx_only) ++counts["ptx_only"];
    if (!ninja_tree && parsed.output_suffix != ".ptx" && is_watched(command) && !measured.contains(source) &&
        system::is_present(command.edge.output))
      ++counts["already_built"];
    exam.units.push(Json::object({{"build", name},
                                  {"source", source},
                                  {"measured", measured.contains(source)},
                                  {"headers", ninja_tree ? Json::list(headers[command.edge.output]) : Json()}}));
  }
  const bool cmake = system::is_present(tree / "CMakeCache.txt");
  const bool hidden = core::contains(system::cmake_cache_entry(tree, "CMAKE_CUDA_COMPILER_LAUNCHER"), "regblame");
  const Diagnosis kinds[] = {
      {"no_launcher",
       hidden ? "run without the launcher, since the project sets one of its own" : "run without the launcher",
       cmake ? use_module
             : "put regblame-launch in front of the compiler, or run 'regblame scan " + core::shell_word(name) + "'"},
      {"cache_order", "have the cache in front of the launcher, which leaves them uncached or fails",
       fmt::format("put regblame-launch first, or {}", use_module)},
      {"ptx_only", "make only PTX, for which there are no figures",
       "name a real architecture: CMAKE_CUDA_ARCHITECTURES=80, not 80-virtual"},
      {"device_link", "are device links that the launcher does not see, so figures stay 'before link'",
       cmake ? use_module : "put regblame-launch in front of the link too"},
      {"already_built", "were run before the launcher was set, and make sees no reason to run them again",
       "cmake --build " + core::shell_word(name) + " --clean-first"},
  };
  for (const Diagnosis& kind : kinds) {
    if (counts[kind.code] > 0)
      exam.found.push_back({kind.code,
                            fmt::format("in '{}', {} of the GPU commands {}", name, counts[kind.code], kind.text),
                            kind.remedy});
  }
}

std::set<fs::path> trees_of(const Session& session, const core::Strings& builds) {
  const fs::path& root = session.project().root;
  if (!session.options().first.empty()) {
    if (!fs::is_directory(session.options().first))
      throw std::runtime_error(session.options().first + " is not a folder");
    return {system::real_path(session.options().first)};
  }
  std::set<fs::path> folders{root, fs::current_path()};
  for (const std::string& build : builds) folders.insert(tree_of_build(root, build).first);
  for (const fs::path& parent : {root, root / "build"}) {
    std::error_code absent;
    for (const fs::directory_entry& entry : fs::directory_iterator(parent, absent)) folders.insert(entry.path());
  }
  std::erase_if(folders, [](const fs::path& folder) {
    return !system::is_present(folder / "CMakeCache.txt") && !system::is_present(folder / "build.ninja");
  });
  return folders;
}

void examine_history(Session& session, Examination& exam) {
  consult_ninja(session);
  const auto overview = session.ask<core::Overview>("overview", session.question());
  auto latest = session.ask<core::Snapshot>("show", session.question());
  keep_those_that_matter(latest.unmeasured, exam.config);
  for (const fs::path& tree : trees_of(session, overview.builds)) {
    std::set<std::string> measured;
    for (const std::string& build : overview.builds) {
      core::Question question = session.question();
      question.build = build;
      const bool of_tree =
          tree_of_build(session.project().root, build).first == tree || build == session.question().build;
      for (const std::string& source :
           of_tree ? session.ask<core::Snapshot>("show", question).sources : core::Strings{})
        measured.insert(source);
    }
    examine_tree(session, tree, measured, exam);
  }
  if (overview.measurements == 0)
    exam.found.push_back({"empty", "nothing is recorded yet",
                          "build once with regblame-launch in front of nvcc, or run 'regblame scan BUILD_DIR'"});
  std::map<std::string, core::Strings> by_reason;
  for (const core::Unmeasured& unit : latest.unmeasured) by_reason[unit.reason].push_back(unit.source);
  for (const auto& [reason, sources] : by_reason) {
    exam.found.push_back(
        {"unmeasured",
         fmt::format("{} not measured, such as {}: {}", core::count_of(sources.size(), "unit"), sources[0], reason),
         "mend what is named here, and build again"});
  }
  if (std::ranges::count(latest.kernels, core::Stage::before_link, &core::Kernel::stage) > 0 &&
      std::ranges::count(exam.found, "device_link", &Diagnosis::code) == 0) {
    exam.found.push_back({"device_link", "relocatable code was compiled, but its device link was not seen",
                          "link it, with regblame-launch in front of the link too"});
  }
  if (overview.spooled > 0)
    exam.found.push_back(
        {"spooled", fmt::format("{} cannot be written to the database", core::count_of(overview.spooled, "record")),
         "see that it is writable, unlocked and has room"});
  for (const std::string& script : overview.untracked_scripts) {
    exam.found.push_back(
        {"untracked", script + " is part of the build but not of any commit, so no commit owns what is built with it",
         "add it to git, or to .gitignore if it holds local settings", false});
  }
  for (const core::SkipCount& skip : overview.skips) {
    const auto is_off = [&](const std::string& source) { return core::is_turned_off(source, exam.config); };
    if (!skip.sources.empty() && std::ranges::all_of(skip.sources, is_off)) continue;
    const std::string named = skip.sources.empty() ? "" : " (" + some_of(skip.sources, ", ", 10) + ")";
    exam.found.push_back(
        {"unrecorded",
         fmt::format("{} went unrecorded: {}{}", core::count_of(static_cast<std::size_t>(skip.count), "compile"),
                     skip.reason, named),
         "", false});
  }
}

}  // namespace

Exit run_doctor(Session& session) {
  Examination exam;
  examine_tools(exam);
  try {
    exam.config = session.budget().config;
  } catch (const core::FileError& error) {
    exam.found.push_back({"budget_file", error.what(), "mend it; until then every compile fails"});
  }
  try {
    examine_history(session, exam);
  } catch (const std::runtime_error& error) {
    exam.found.push_back({"failure", error.what(), ""});
  }
  std::ranges::stable_partition(exam.found, &Diagnosis::serious);
  const auto problems = static_cast<std::size_t>(std::ranges::count(exam.found, true, &Diagnosis::serious));
  if (session.options().format == Format::json) {
    print_json({{"root", session.project().root.string()},
                {"database", session.project().database.string()},
                {"problems", Json::list(exam.found,
                                        [](const Diagnosis& d) {
                                          return Json::object({{"code", d.code},
                                                               {"serious", d.serious},
                                                               {"message", d.text},
                                                               {"remedy", Json::known(d.remedy)}});
                                        })},
                {"units", exam.units}});
  } else {
    for (const Diagnosis& diagnosis : exam.found) {
      say((diagnosis.serious ? "problem: " : "note: ") + diagnosis.text, diagnosis.serious ? Tone::worse : Tone::plain);
      if (!diagnosis.remedy.empty()) say("  " + diagnosis.remedy);
    }
    say(fmt::format("{}; history is in {}", problems == 0 ? "no problems" : core::count_of(problems, "problem"),
                    session.project().database.string()),
        Tone::strong);
  }
  return problems == 0 ? fine : cannot_tell;
}

}  // namespace regblame::cli
