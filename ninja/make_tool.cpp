// CMake's Makefiles give each target a directory, such as CMakeFiles/app.dir, with the goals FOLDER/depend (its
// generated sources) and FOLDER/build in FOLDER/build.make. CMakeFiles/Makefile2 has FOLDER/all, which also builds what
// it needs.

#include <algorithm>
#include <iomanip>
#include <set>
#include <sstream>

#include "ninja/build_tool.hpp"
#include "system/checkout.hpp"
#include "system/git.hpp"

namespace regblame::ninja {
namespace {

constexpr std::string_view archiving = " qc ";

/// The directory in a line such as "make -s -f FOLDER/build.make FOLDER/depend".
std::optional<std::string> target_begun_by(const std::string& line) {
  constexpr std::string_view lead = " -f ";
  const std::size_t start = line.find(lead);
  const std::size_t end = line.find("/build.make", start);
  if (start == std::string::npos || end == std::string::npos) return std::nullopt;
  const std::size_t first = line.find_first_not_of('"', start + lead.size());
  return line.substr(first, end - first);
}

class MakeTool : public BuildTool {
 public:
  MakeTool(fs::path directory, std::string program, system::Environment environment)
      : directory_(std::move(directory)), program_(std::move(program)), environment_(std::move(environment)) {
    environment_.erase("MAKEFLAGS");
  }

  /// From a dry run, in which a library that is not built yet must not stop make.
  std::vector<Edge> edges() override {
    const system::Outcome dry = run({"-n", "-B", "-i", "--no-print-directory", "--eval=.DEFAULT:;", "all"});
    if (dry.status != 0) throw std::runtime_error("make cannot read " + directory_.string() + ": " + dry.err);
    std::vector<Edge> found;
    std::string target;
    for (const std::string& line : system::split_output(dry.out, '\n')) {
      if (const auto begun = target_begun_by(line)) {
        target = *begun;
      } else if (!target.empty() && line.find(" -E cmake_depends ") == std::string::npos) {
        add_line(found, target, line);
      }
    }
    return found;
  }

  system::Outcome make_inputs(const std::vector<std::string>& targets) override {
    const std::set<std::string> own(targets.begin(), targets.end());
    std::set<std::string> done;
    for (const std::string& wanted : own) {
      for (const std::string& target : needed_by(wanted)) {
        if (!done.insert(target).second || (own.contains(target) && !compiles(target))) continue;
        system::Outcome outcome = compiles(target) ? make_generated_sources(target) : make(target);
        if (outcome.status != 0) return outcome;
      }
    }
    return {};
  }

  system::Outcome run_edge(const Edge& edge) override { return make(edge.target); }

 private:
  system::Outcome make(const std::string& target) const { return run({"-f", "CMakeFiles/Makefile2", target + "/all"}); }

  /// False for a custom target.
  bool compiles(const std::string& target) const { return system::is_present(directory_ / target / "flags.make"); }

  void add_line(std::vector<Edge>& edges, const std::string& target, const std::string& line) const {
    constexpr std::string_view script_lead = " -E cmake_link_script ";
    if (const std::size_t lead = line.find(script_lead); lead != std::string::npos) {
      const std::size_t end = line.find(".txt", lead);
      const std::size_t name = line.rfind('/', end) + 1;
      add_link_script(edges, target, line.substr(name, end - name) + ".txt");
    } else if (!compiles(target) && !edges.empty() && edges.back().target == target) {
      // Any command of a custom target may make what the next one reads.
      edges.back().command += " ; cd \"" + directory_.string() + "\" ; " + line;
    } else {
      edges.push_back({.directory = directory_, .output = {}, .command = line, .arguments = {}, .target = target});
    }
  }

  void add_link_script(std::vector<Edge>& edges, const std::string& target, const std::string& name) const {
    const fs::path directory = (directory_ / target).parent_path().parent_path();
    const std::string script = system::read_regular_file(directory_ / target / name).value_or("");
    for (const std::string& line : system::split_output(script, '\n')) {
      Edge& edge = edges.emplace_back(
          Edge{.directory = directory, .output = {}, .command = line, .arguments = {}, .target = target});
      // "ar qc ARCHIVE OBJECT...", with the archive in quotes if it has a blank.
      const std::size_t lead = line.find(archiving);
      if (lead == std::string::npos) continue;
      std::string archive;
      std::istringstream(line.substr(lead + archiving.size())) >> std::quoted(archive);
      edge.output = system::real_path(directory / archive);
    }
  }

  /// With the target itself, last.
  std::vector<std::string> needed_by(const std::string& target) const {
    std::vector<std::string> found;
    for (const std::string& line :
         system::split_output(run({"-n", "-f", "CMakeFiles/Makefile2", "MAKE=true", target + "/all"}).out, '\n')) {
      const auto begun = target_begun_by(line);
      if (begun && (found.empty() || found.back() != *begun)) found.push_back(*begun);
    }
    return found;
  }

  /// A generator may be a program of the project. Only a failure shows that, since a target does not say which of the
  /// others it links and which it runs.
  system::Outcome make_generated_sources(const std::string& target) {
    const std::vector<std::string> goal{"-f", target + "/build.make", target + "/depend"};
    system::Outcome outcome = run(goal);
    std::vector<std::string> needed = outcome.status != 0 ? needed_by(target) : std::vector<std::string>{};
    std::erase(needed, target);
    std::ranges::stable_partition(needed, [&](const std::string& other) { return is_program(other); });
    for (const std::string& other : needed) {
      if (outcome.status != 0 && make(other).status == 0) outcome = run(goal);
    }
    return outcome;
  }

  bool is_program(const std::string& target) const {
    const std::string link = system::read_regular_file(directory_ / target / "link.txt").value_or("");
    return link.find(archiving) == std::string::npos && link.find(" -shared ") == std::string::npos;
  }

  system::Outcome run(std::vector<std::string> words) const {
    words.insert(words.begin(), program_);
    return system::run({.arguments = std::move(words), .directory = directory_, .environment = environment_});
  }

  fs::path directory_;
  std::string program_;
  system::Environment environment_;
};

}  // namespace

std::unique_ptr<BuildTool> make_tool(const fs::path& directory, system::Environment environment) {
  const std::string program = system::cmake_cache_entry(directory, "CMAKE_MAKE_PROGRAM");
  if (program.empty() || !system::is_present(directory / "CMakeFiles/Makefile2")) return nullptr;
  return std::make_unique<MakeTool>(system::real_path(directory), program, std::move(environment));
}

}  // namespace regblame::ninja
