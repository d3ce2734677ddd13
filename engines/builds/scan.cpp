#include "engines/builds/scan.hpp"

#include <algorithm>
#include <mutex>

#include "engines/builds/launcher.hpp"
#include "replay/record.hpp"
#include "system/interrupt.hpp"
#include "system/workers.hpp"
#include "toolchains/registry.hpp"

namespace regblame::engines {
namespace {

class Scanner {
 public:
  Scanner(const std::vector<TreeCommand>& commands, const ScanRequest& request)
      : environment_(system::current_environment()), link_inputs_(commands) {
    environment_.erase("REGBLAME_DISABLE");
    environment_["REGBLAME_ROOT"] = request.root;
    environment_["REGBLAME_BUDGET"] = "off";
    environment_["REGBLAME_SCAN_OUTPUTS"] = outputs_.path();
    environment_["REGBLAME_SCAN_TREE"] = request.tree;
    if (!request.build.empty()) environment_["REGBLAME_BUILD"] = request.build;
  }

  /// Empty if it went well, or if there was nothing to link.
  std::string run(const TreeCommand& command) const {
    const toolchains::CompileCommand& parsed = command.parsed;
    if (!command.complete) return "its options file is not there; Ninja writes it only for the compile";
    const fs::path output = moved(command.edge.output);

    toolchains::Step step{
        .flags = parsed.flags, .sources = parsed.sources, .output = output, .work_directory = outputs_.path()};
    for (const TreeCommand* input : link_inputs_.of(command)) {
      if (system::is_present(moved(input->edge.output))) step.objects.push_back(moved(input->edge.output));
    }
    if (step.sources.empty() && step.objects.empty()) return {};
    if (step.sources.empty() || (parsed.relocatable && links_device_code(parsed))) {
      step.goal = toolchains::Goal::device_link;
    } else if (step.sources.size() == 1) {
      step.goal = parsed.relocatable ? toolchains::Goal::object : toolchains::Goal::device_code;
      step.depfile = output.string() + ".d";
    }
    const system::Outcome outcome = run_through_launcher(command, step, environment_);
    return outcome.status == 0 ? "" : replay::first_error(outcome.err + outcome.out);
  }

 private:
  fs::path moved(const fs::path& output) const { return outputs_.path() / output.relative_path(); }

  system::Environment environment_;
  system::ScratchDirectory outputs_;
  LinkInputs link_inputs_;
};

}  // namespace

std::vector<ScanFailure> scan_tree(const std::vector<TreeCommand>& commands, const ScanRequest& request) {
  const Scanner scanner(commands, request);
  std::array<std::vector<const TreeCommand*>, 2> stages;
  for (const TreeCommand& command : commands) {
    if (!command.compiler.empty() && command.edge.by_default)
      stages[command.parsed.objects.empty() ? 0 : 1].push_back(&command);
  }
  std::mutex mutex;
  std::size_t done = 0;
  std::vector<ScanFailure> failures;
  for (const auto& stage : stages) {
    system::run_jobs(stage.size(), request.jobs, [&](std::size_t number) {
      const TreeCommand& command = *stage[number];
      const std::string reason = scanner.run(command);
      const std::string file =
          command.parsed.sources.empty() ? command.edge.output.string() : command.parsed.sources[0];
      const std::string what = system::path_within(file, request.root.native()).value_or(file);
      const std::scoped_lock lock(mutex);
      if (!reason.empty()) failures.push_back({what, reason});
      request.progress(++done, stages[0].size() + stages[1].size(), what);
    });
  }
  return failures;
}

}  // namespace regblame::engines
