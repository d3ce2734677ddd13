#include "daemon/compile/job.hpp"

#include <algorithm>

#include <set>
#include "system/checkout.hpp"
#include "toolchains/recognition.hpp"

namespace regblame::daemon {
namespace {

constexpr const char* unreadable_options = "an options file could not be read";

/// Looks past the links that caches put on PATH under the compiler's name.
std::optional<std::string> find_compiler(const protocol::Compile& request, const std::string& word) {
  const std::string search_path = system::variable(request.environment, "PATH");
  for (const std::string& name : {word, std::string(file_name(word))}) {
    for (const fs::path& program : system::find_programs(name, search_path, request.directory)) {
      if (!toolchains::is_launcher(system::real_path(program).native())) return program.lexically_normal().string();
    }
    if (!system::is_present(fs::path(request.directory) / word)) break;
  }
  return std::nullopt;
}

bool is_configure_probe(const std::string& path) {
  const fs::path directory = fs::path(path).parent_path();
  if (contains(path, "/CMakeFiles/CMakeScratch/") || contains(path, "/CMakeFiles/CMakeTmp/")) return true;
  if (const auto version = between(path, "/CMakeFiles/", "/CompilerId"); version && is_digit(version->front()))
    return true;
  if (const std::size_t meson = path.rfind("/meson-private/"); meson != std::string::npos)
    return system::is_present(path.substr(0, meson) + "/meson-logs");
  return file_name(path).starts_with("conftest.") && system::is_present(directory / "config.log");
}

/// An options file that cannot be read counts as empty, and leaves a reason to skip the compile.
toolchains::CommandContext context_of(const protocol::Compile& request, std::string& skip_reason) {
  const auto read_file = [&skip_reason](const std::string& path) {
    try {
      // A pipe can be read only once, and that is for the compiler.
      if (system::stamp_of(path.c_str()).value_or(system::FileStamp{}).regular)
        return system::read_file(path, std::size_t{64} << 20);
      skip_reason = unreadable_options;
    } catch (const std::runtime_error&) {
      skip_reason = unreadable_options;
    }
    return std::string();
  };
  return {.resolve =
              [&request](const std::string& path) {
                return system::real_path(fs::path(request.directory) / path).string();
              },
          .read_file = read_file,
          .variable = [&request](const std::string& name) { return system::variable(request.environment, name); }};
}

/// For a program that is no compiler of ours, and is given CUDA sources all the same.
void take_unknown(Job& job, const std::string& program, const Strings& arguments,
                  const toolchains::CommandContext& context) {
  const auto has = [&](const char* option) { return std::ranges::count(arguments, option) > 0; };
  if (!(has("-c") || has("-dc") || has("-o")) || has("-E") || has("-M")) return;
  for (const std::string& argument : arguments) {
    if (!argument.starts_with('-') && is_gpu_source(argument)) job.command.sources.push_back(context.resolve(argument));
  }
  job.command.product = toolchains::Product::object;
  job.command.output_directory = job.request->directory;
  job.skip_reason = std::string(file_name(program)) + " is not a compiler that regblame knows";
}

void take_compiler(Job& job, const toolchains::Recognised& recognised, const toolchains::Machine& machine) {
  const toolchains::Toolchain& toolchain = *recognised.toolchain;
  job.family = toolchain.traits().name;
  job.compiler = recognised.compiler.call.program;
  if (!has_device_code(job.command)) return;
  job.version = version_of(toolchain, job.compiler, machine);
  job.directories.toolkit = toolchain.toolkit_of(job.compiler);
  job.report_flags = toolchain.report_flags(job.command, job.compiler, machine);
  for (const std::string& flag : recognised.compiler.unusable_flags) std::erase(job.report_flags, flag);
  if (job.report_flags.empty() && !toolchain.traits().has_metrics_in_output)
    job.skip_reason = "the compiler takes no flag for a resource report";
}

/// A compiler that is a script, as conda's is, may need any variable that it names.
std::set<std::string> variables_of_script(const std::string& compiler) {
  constexpr std::int64_t largest_script = 64 << 10;
  if (system::stamp_of(compiler.c_str()).value_or(system::FileStamp{}).size > largest_script) return {};
  const std::string text = system::read_regular_file(compiler).value_or("");
  std::set<std::string> names;
  for (std::size_t at = 0; text.starts_with("#!") && (at = text.find('$', at)) != std::string::npos;) {
    const std::size_t start = at + (text[at + 1] == '{' ? 2 : 1);
    for (at = start; is_word_character(text[at]);) ++at;
    names.insert(text.substr(start, at - start));
  }
  return names;
}

/// Those that wrappers around the compiler, or around its host compiler, may need. Those of the session, and what looks
/// like a secret, are not kept.
std::set<std::string> variables_of_wrappers(const Job& job) {
  std::set<std::string> names = variables_of_script(job.compiler);
  for (const std::string& flag : job.command.flags) {
    if (flag.starts_with("-ccbin=/")) names.merge(variables_of_script(flag.substr(flag.find('/'))));
  }
  // These wrappers put their variables' names together as they run.
  for (const auto& [name, value] : job.request->environment) {
    if (name.starts_with("SPACK_") || name.starts_with("NIX_") || name.starts_with("CRAY")) names.insert(name);
  }
  const Strings unwanted{"PWD", "TMP",        "REGBLAME", "TOKEN",  "SECRET", "PASS",
                         "KEY", "CREDENTIAL", "AUTH",     "COOKIE", "PRIVATE"};
  std::erase_if(names, [&](const std::string& name) {
    const auto has = [&](const std::string& word) { return contains(lowercase(name), lowercase(word)); };
    const bool holds_an_address =
        contains(system::variable(job.request->environment, name), "://");  // perhaps with a password
    return name.size() < 2 || name == "HOME" || holds_an_address || std::ranges::any_of(unwanted, has);
  });
  return names;
}

/// Named before the compiler, or standing on PATH as a link of the compiler's name.
std::string cache_in_front(const protocol::Compile& request) {
  const std::string& word = request.arguments.front();
  for (const fs::path& program :
       system::find_programs(word, system::variable(request.environment, "PATH"), request.directory)) {
    const fs::path real = system::real_path(program);
    if (real.filename() != "regblame-launch") return toolchains::is_launcher(real.native()) ? real.string() : "";
  }
  return {};
}

/// What a compiler says decides what it is asked next, so only the first question that is open goes to the launcher.
system::Outcome outcome_so_far(Probes& probes, const Strings& command) {
  const system::Outcome* const outcome = probes.wanted().empty() ? probes.outcome_of(command) : nullptr;
  return outcome != nullptr ? *outcome : system::Outcome{.status = 1, .signal = 0, .out = "", .err = ""};
}

std::vector<PlannedOutput> outputs_of(const toolchains::CompileCommand& command) {
  std::vector<PlannedOutput> outputs;
  for (const std::string& source : command.sources.empty() ? Strings{""} : command.sources) {
    const std::string path = toolchains::output_for(command, source);
    outputs.push_back({path, system::stamp_of(path.c_str()).value_or(system::FileStamp{}).changed_at});
  }
  return outputs;
}

}  // namespace

const system::Outcome* Probes::outcome_of(const Strings& command) {
  const auto done = std::ranges::find(done_, command, &protocol::Probe::arguments);
  if (done != done_.end()) return &done->outcome;
  wanted_.push_back(command);
  return nullptr;
}

system::Outcome JobReader::remembered(const protocol::Compile& request, Probes& probes, const Strings& command) {
  // A script such as ftn becomes another compiler when another module is loaded.
  const system::FileStamp stamp = system::stamp_of(command.at(0).c_str()).value_or(system::FileStamp{});
  std::string key = join(command, "\n") + std::to_string(stamp.inode) + " " + std::to_string(stamp.changed_at);
  for (const std::string& name : toolchains::shaping_variables())
    key += "\n" + system::variable(request.environment, name);
  const std::scoped_lock lock(mutex_);
  if (const auto known = known_.find(key); known != known_.end()) return known->second;
  system::Outcome outcome = outcome_so_far(probes, command);
  if (probes.wanted().empty() && outcome.signal == 0) known_[key] = outcome;
  return outcome;
}

toolchains::Machine JobReader::machine_for(const protocol::Compile& request, Probes& probes) {
  return {
      .find_program = [&request](const std::string& word) { return find_compiler(request, word); },
      .ask_once = [this, &request, &probes](const Strings& command) { return remembered(request, probes, command); },
      .ask = [&probes](const Strings& command) { return outcome_so_far(probes, command); }};
}

std::optional<Job> JobReader::understand(const protocol::Compile& request, Probes& probes) {
  const Strings words(std::ranges::find_if_not(request.arguments, toolchains::is_launcher), request.arguments.end());
  if (words.empty()) return std::nullopt;
  Job job;
  job.request = &request;
  const toolchains::CommandContext context = context_of(request, job.skip_reason);
  const toolchains::Machine machine = machine_for(request, probes);
  std::optional<toolchains::Recognised> recognised;
  try {
    recognised = toolchains::recognise(words, context, machine);
    if (recognised) {
      job.command = recognised->command;
    } else if (toolchains::owner_of(words.front()) == nullptr) {
      take_unknown(job, words.front(), {words.begin() + 1, words.end()}, context);
    }
  } catch (const std::runtime_error&) {
    job.skip_reason = unreadable_options;
  }
  const toolchains::CompileCommand& command = job.command;
  const bool may_have_device_code =
      job.skip_reason == unreadable_options && command.product != toolchains::Product::nothing;
  const bool may_be_prerequisite =
      recognised && job.skip_reason.empty() && !command.sources.empty() && std::ranges::count(words, "-c") > 0;
  if (!has_device_code(command) && !may_have_device_code && !may_be_prerequisite) return std::nullopt;
  const std::string output = main_output(command);
  if (is_configure_probe(output) || std::ranges::any_of(command.sources, is_configure_probe)) return std::nullopt;
  if (command.runs_program) job.skip_reason = "the command also runs the program (--run)";
  job.directories.root = request.root;
  if (recognised) take_compiler(job, *recognised, machine);
  job.scan_outputs = system::variable(request.environment, "REGBLAME_SCAN_OUTPUTS");
  const auto [build, build_tree] = system::build_of(job.usual_path(output), request.root);
  job.build = build;
  job.directories.build_tree = build_tree;
  if (job.directories.build_tree.empty())
    job.directories.build_tree = system::variable(request.environment, "REGBLAME_SCAN_TREE");
  if (const std::string named = system::variable(request.environment, "REGBLAME_BUILD"); !named.empty())
    job.build = named;
  job.outputs = outputs_of(command);
  return job;
}

std::string output_name(const std::string& output, const Directories& directories) {
  return system::path_within(output, directories.build_tree.empty() ? directories.root : directories.build_tree)
      .value_or(output);
}

Invocation invocation_of(const Job& job, const std::string& source) {
  Invocation invocation{.toolchain = job.family,
                        .compiler = job.compiler,
                        .directory = job.request->directory,
                        .source = source,
                        .flags = job.command.flags,
                        .environment = {}};
  invocation.cache = cache_in_front(*job.request);
  std::set<std::string> names = variables_of_wrappers(job);
  Strings in_order = toolchains::shaping_variables();
  for (const std::string& name : in_order) names.erase(name);
  for (const std::string& name : job.toolchain().traits().flag_variables) names.erase(name);
  in_order.insert(in_order.end(), names.begin(), names.end());
  for (const std::string& name : in_order) {
    const std::string value = system::variable(job.request->environment, name);
    const bool is_set = names.contains(name) ? job.request->environment.contains(name) : !value.empty();
    if (is_set) invocation.environment.push_back(std::string(name).append("=").append(value));
  }
  return invocation;
}

}  // namespace regblame::daemon
