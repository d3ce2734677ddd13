#include "tests/model/truth.hpp"

namespace regblame::model_test {
namespace {

int number_between(std::string_view text, std::string_view open, std::string_view close) {
  return std::stoi(std::string(between(text, open, close).value()));
}

/// `report` is all that one compile printed, from the name of its source on.
void take_report(TrueBuild& build, const Strings& report, const fs::path& root) {
  TrueUnit& unit = build.units[report.at(0)];
  std::string kernel;
  for (const std::string& line : report) {
    if (line.starts_with("#$ word ")) unit.command.push_back(line.substr(8));
    if (line == "#$ word -G") build.is_debug = true;
    if (line.starts_with("#$ read ")) {
      const std::string path = line.substr(8);
      unit.texts.push_back(system::read_file(root / path));
      if (path.starts_with("build/")) build.generated[path] = unit.texts.back();
    }
    if (const auto name = between(line, "entry function '", "'")) {
      kernel = *name;
      unit.kernels[kernel].threads = number_between(unit.texts.at(0), kernel + "<<<1, ", ">>>");
    }
    if (contains(line, "stack frame")) {
      unit.kernels[kernel].stack = std::stoi(line);
      unit.kernels[kernel].spills = number_between(line, "frame, ", " ");
    }
    if (contains(line, "Used ")) unit.kernels[kernel].registers = number_between(line, "Used ", " ");
  }
}

TrueBuild read_build(const std::string& output, const fs::path& root) {
  std::vector<Strings> reports;
  for (const std::string& line : split(output, "\n")) {
    if (line.starts_with("#$ source ")) {
      reports.push_back({line.substr(10)});
    } else {
      reports.at(reports.size() - 1).push_back(line);
    }
  }
  TrueBuild build;
  for (const Strings& report : reports) take_report(build, report, root);
  for (const auto& [source, unit] : build.units) {
    for (const auto& [kernel, usage] : unit.kernels) {
      if (!build.kernels.emplace(kernel, usage).second) build.twins.insert(kernel);
    }
  }
  for (const std::string& kernel : build.twins) build.kernels.erase(kernel);
  return build;
}

}  // namespace

Truth::Truth(fs::path parent, system::Environment environment)
    : parent_(std::move(parent)), environment_(std::move(environment)) {
  environment_["LAUNCHER"] = "";
  environment_["STAND_IN_VERBOSE"] = "1";
  environment_.erase("STAND_IN_VICTIM");
}

const TrueBuild& Truth::of(const Tree& tree, int local) {
  std::map<Tree, TrueBuild>& known = builds_[local];
  if (const auto found = known.find(tree); found != known.end()) return found->second;
  // A merge can remove every source, and the script's pattern then matches nothing.
  if (sources_of(tree).empty()) return known[tree];

  const system::TemporaryDirectory copy("truth-", parent_);
  for (const auto& [path, text] : tree) system::write_file(copy.path() / path, text);
  environment_["LOCAL"] = std::to_string(local);
  const system::Outcome outcome = system::run({{"/bin/sh", "build.sh"}, copy.path(), environment_, ""});
  if (outcome.status != 0) throw std::runtime_error("a clean build failed: " + outcome.err);
  return known[tree] = read_build(outcome.err, copy.path());
}

}  // namespace regblame::model_test
