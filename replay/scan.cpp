#include "replay/scan.hpp"

#include <algorithm>
#include <mutex>

#include "replay/backfill.hpp"
#include "replay/workers.hpp"
#include "system/interrupt.hpp"

namespace regblame::replay {
namespace {

class Scanner {
 public:
  Scanner(const std::vector<TreeCommand>& commands, const ScanSettings& settings)
      : settings_(settings), environment_(system::current_environment()) {
    for (const TreeCommand& command : commands) producers_.emplace(command.edge.output, &command);
    for (const char* name : {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "REGBLAME_DISABLE"})
      environment_.erase(name);  // among the flags already
    environment_["REGBLAME_ROOT"] = settings.root;
    environment_["REGBLAME_BUDGET"] = "off";
    environment_["REGBLAME_SCAN_OUTPUTS"] = outputs_.path();
    environment_["REGBLAME_SCAN_TREE"] = settings.tree;
    if (!settings.build.empty()) environment_["REGBLAME_BUILD"] = settings.build;
  }

  /// Empty if it went well, or if there was nothing to link.
  std::string run(const TreeCommand& command) const {
    const core::CompileCommand& parsed = command.parsed;
    if (!command.complete) return "its options file is not there; Ninja writes it only for the compile";
    const bool nvcc = parsed.family == core::Family::nvcc;
    core::Strings words{system::own_executable().parent_path() / "regblame-launch", command.compiler};
    words.insert(words.end(), parsed.flags.begin(), parsed.flags.end());
    const fs::path output = moved(command.edge.output);
    fs::create_directories(output.parent_path());
    core::Strings objects;
    for (const std::string& object : parsed.objects) add_objects(objects, object);
    if (parsed.sources.empty() && objects.empty()) return {};
    if (!nvcc) {
      words.insert(words.end(), {parsed.sources.empty() ? "-shared" : "-c", "-module", outputs_.path()});
    } else if (parsed.sources.empty() || (parsed.relocatable && core::links_device_code(parsed))) {
      words.emplace_back("-dlink");
    } else if (parsed.sources.size() > 1) {
      words.emplace_back("-lib");
    } else {
      words.insert(words.end(), {parsed.relocatable ? "-c" : "-fatbin", "-MD", "-MF",
                                 output.string() + ".d"});  // -fatbin skips the host compiler
    }
    if (nvcc && !std::ranges::all_of(parsed.sources, [](const std::string& source) { return source.ends_with(".cu"); }))
      words.emplace_back("-x=cu");
    words.insert(words.end(), parsed.sources.begin(), parsed.sources.end());
    words.insert(words.end(), objects.begin(), objects.end());
    words.insert(words.end(), {"-o", output});
    const system::Outcome outcome = system::run({words, command.edge.folder, environment_, ""});
    return outcome.status == 0 ? "" : first_error(outcome.err + outcome.out);
  }

 private:
  fs::path moved(const fs::path& output) const { return outputs_.path() / output.relative_path(); }

  /// An archive stands for the objects that go into it.
  void add_objects(core::Strings& objects, const fs::path& input) const {
    const auto producer = producers_.find(input);
    if (producer == producers_.end()) return;
    const TreeCommand& made = *producer->second;
    if (made.parsed.relocatable && !made.parsed.sources.empty() && system::is_present(moved(input)) &&
        std::ranges::count(objects, moved(input).string()) == 0) {
      objects.push_back(moved(input));
    }
    for (const std::string& word : input.extension() == ".a" ? words_of(made.edge) : core::Strings{}) {
      if (word.ends_with(".o")) add_objects(objects, system::real_path(made.edge.folder / word));
    }
  }

  const ScanSettings& settings_;
  system::Environment environment_;
  system::TemporaryFolder outputs_ = system::scratch_folder();
  std::map<fs::path, const TreeCommand*> producers_;
};

}  // namespace

std::vector<ScanFailure> scan_tree(const std::vector<TreeCommand>& commands, const ScanSettings& settings) {
  const Scanner scanner(commands, settings);
  std::array<std::vector<const TreeCommand*>, 2> stages;
  for (const TreeCommand& command : commands) {
    if (!command.compiler.empty() && command.edge.by_default)
      stages[command.parsed.objects.empty() ? 0 : 1].push_back(&command);
  }
  std::mutex mutex;
  std::size_t done = 0;
  std::vector<ScanFailure> failures;
  for (const auto& stage : stages) {
    run_jobs(stage.size(), settings.jobs, [&](std::size_t number, std::size_t) {
      const TreeCommand& command = *stage[number];
      const std::string reason = scanner.run(command);
      const std::string file =
          command.parsed.sources.empty() ? command.edge.output.string() : command.parsed.sources[0];
      const std::string what = system::path_within(file, settings.root.native()).value_or(file);
      const std::scoped_lock lock(mutex);
      if (!reason.empty()) failures.push_back({what, reason});
      settings.progress(++done, stages[0].size() + stages[1].size(), what);
    });
  }
  return failures;
}

}  // namespace regblame::replay
