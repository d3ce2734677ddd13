#include "tests/support/sandbox.hpp"

#include <csignal>
#include <regex>

#include "system/socket.hpp"

namespace regblame::test {
namespace {

std::string key_for(const std::string& arch, const std::string& symbol) {
  static const std::regex hash("_[0-9a-f]{8}(_\\d+_\\w+?_cu_[0-9a-f]{8})(_\\d+(?=\\d\\d?[a-z]))?");
  return arch + " " + std::regex_replace(symbol, hash, "#");
}

std::int64_t number_before(const std::string& line, const std::string& words, std::int64_t otherwise) {
  std::smatch found;
  return std::regex_search(line, found, std::regex("(\\d+) " + words)) ? std::stoll(found[1]) : otherwise;
}

/// nvcc's host compiler. A compile parses <cmath> three times, and C++17's special functions take a third of its time.
/// No test uses them, so their include guard is set.
void write_quick_gcc(const fs::path& directory) {
  const std::string gcc = shell_word(system::find_program("gcc").value().native());
  system::write_file(directory / "gcc", "#!/bin/sh\nexec " + gcc + " -D_GLIBCXX_BITS_SPECFUN_H \"$@\"\n");
  fs::permissions(directory / "gcc", fs::perms::owner_all | fs::perms::others_read | fs::perms::others_exec);
}

}  // namespace

Usage usage_in_report(const std::string& report) {
  Usage metrics;
  std::string key;
  std::string arch;
  std::string previous;
  for (const std::string& line : split(report, "\n")) {
    const Strings quoted = split(line, "'");
    if (contains(line, "Compiling entry function")) {
      key = key_for(arch = quoted.at(3), quoted.at(1));
    } else if (line.starts_with("nvlink") && contains(line, "Function properties")) {
      key = key_for(std::string(between(line, "target: ", ")").value_or(arch)), quoted.at(1));
    } else if (contains(line, "Used ")) {
      metrics[key] = {number_before(line, "registers", -1),
                      number_before(line, "bytes cumulative", number_before(previous, "bytes stack frame", -1)),
                      number_before(previous, "bytes spill stores", -1),
                      number_before(previous, "bytes spill loads", -1), number_before(line, "bytes smem", 0)};
    } else if (line.starts_with("nvlink") && contains(line, " registers")) {
      metrics[key][0] = number_before(line, "registers", -1);
      metrics[key][1] = number_before(line, "stack", -1);
    }
    previous = line;
  }
  return metrics;
}

Usage usage_in(const json& kernels) {
  Usage metrics;
  for (const json& k : kernels) {
    metrics[key_for(k["arch"], k["symbol"])] = {k["registers"], k["stack_bytes"], k["spill_store_bytes"],
                                                k["spill_load_bytes"], k["shared_bytes"]};
  }
  return metrics;
}

std::string kernel(const std::string& name, const std::string& values, const std::string& attributes) {
  return "__global__ void " + attributes + " " + name + "(volatile float* p) {\n  constexpr int n = " + values +
         ";\n  float v[n];\n#pragma unroll\n  for (int i = 0; i < n; ++i) v[i] = p[i];\n"
         "#pragma unroll\n  for (int i = 0; i < n; ++i) p[i] = v[n - 1 - i];\n}\n";
}

std::vector<json> each(const json& items, const std::string& key) {
  std::vector<json> members;
  for (const json& item : items) members.push_back(item.at(json::json_pointer("/" + key)));
  return members;
}

std::string extra_nvcc(const std::string& name) {
  const fs::path nvcc = fs::path(REGBLAME_SOURCE_DIR) / ".tools" / name / "bin/nvcc";
  return system::is_present(nvcc) ? nvcc.string() : "";
}

Sandbox::Sandbox() {
  fs::create_directories(project_);
  fs::create_directories(scratch_.path() / "home");
  fs::create_directories(scratch_.path() / "tmp");
  write_quick_gcc(scratch_.path() / "quick");
  environment_ = {{"PATH", REGBLAME_BIN_DIR ":" + (scratch_.path() / "quick:").string() +
                               fs::path(REGBLAME_NVCC).parent_path().string() + ":" + system::variable("PATH") +
                               ":" REGBLAME_SOURCE_DIR "/.tools/utilities/bin"},
                  {"HOME", scratch_.path() / "home"},
                  {"TMPDIR", scratch_.path() / "tmp"},
                  {"XDG_RUNTIME_DIR", runtime_.path()},
                  {"SOURCES", REGBLAME_SOURCE_DIR},
                  {"LANG", "C.UTF-8"},
                  {"TERM", "xterm"},
                  {"COLUMNS", "100000"},  // so that a sentence can be looked for; the tests of width unset it
                  {"GIT_CONFIG_NOSYSTEM", "1"},
                  {"REGBLAME_IDLE_SECONDS", "60"}};
  // Nobody reads a daemon's standard error, and a client makes up for its death, so reports go to files.
  for (const char* name : {"ASAN_OPTIONS", "UBSAN_OPTIONS", "TSAN_OPTIONS"})
    environment_[name] = "log_path='" + (scratch_.path() / "sanitizer").string() + "':" + system::variable(name);
  system::write_file(scratch_.path() / "home/.gitconfig",
                     "[user]\nname = Tester\nemail = tester@example.invalid\n[init]\ndefaultBranch = main\n[protocol "
                     "\"file\"]\nallow = always\n");
  ok("git init -q . && printf '*.o\\n*.d\\n*.out\\n*.cubin\\nbuild*/\\n' > .git/info/exclude");
}

Sandbox::~Sandbox() {
  // Every daemon whose socket is in this test's own directory was started by this test.
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(runtime_.path())) {
    if (const system::Descriptor socket = entry.is_socket() ? system::connect_to(entry.path()) : system::Descriptor()) {
      if (const int process = system::peer_process(socket.get()); process > 0 && process != ::getpid())
        ::kill(process, SIGKILL);
    }
  }
  for (const fs::directory_entry& entry : fs::directory_iterator(scratch_.path())) {
    if (entry.path().stem() == "sanitizer") ADD_FAILURE() << system::read_file(entry.path());
  }
}

system::Outcome Sandbox::sh(const std::string& script) {
  return system::run({{"bash", "-o", "pipefail", "-c", script}, project_, environment_});
}

std::string Sandbox::ok(const std::string& script) {
  const system::Outcome outcome = sh(script);
  if (outcome.status != 0)
    throw std::runtime_error(script + "\nexit " + std::to_string(outcome.status) + "\n" + outcome.out + outcome.err);
  return outcome.out;
}

json Sandbox::ask(const std::string& arguments, int status) {
  const system::Outcome outcome = sh("regblame " + arguments + " --json");
  if (outcome.status != status)
    throw std::runtime_error("regblame " + arguments + "\nexit " + std::to_string(outcome.status) + "\n" + outcome.out +
                             outcome.err);
  return json::parse(outcome.out);
}

void Sandbox::write(const std::string& path, const std::string& text) {
  system::write_file(project_ / path, text);
}
std::string Sandbox::read(const std::string& path) {
  return system::read_file(project_ / path);
}
bool Sandbox::exists(const std::string& path) {
  return system::is_present(project_ / path);
}
std::string Sandbox::head() {
  return std::string(trim(ok("git rev-parse HEAD")));
}

std::string Sandbox::commit(const std::string& subject) {
  ok("git add -A && git commit -q --allow-empty -m " + shell_word(subject));
  return head();
}

void Sandbox::compile(const std::string& arguments) {
  ok("regblame-launch nvcc -arch=sm_80 -c " + arguments);
}

std::int64_t Sandbox::registers(const std::string& pattern, const std::string& revision) {
  const json shown = ask("show " + revision + " --kernel " + shell_word(pattern));
  if (shown["kernels"].size() != 1) throw std::runtime_error("not one kernel like " + pattern + ": " + shown.dump(1));
  return shown["kernels"][0]["registers"];
}

Usage Sandbox::bare(const std::string& arguments) {
  const bool has_arch = contains(arguments, "sm_");
  return usage_in_report(ok(std::string("nvcc -Xptxas -v -fatbin -o \"$TMPDIR/bare\" ") +
                            (has_arch ? "" : "-arch=sm_80 ") + arguments + " 2>&1"));
}

std::int64_t Sandbox::bare_registers(const std::string& arguments) {
  const Usage metrics = bare(arguments);
  if (metrics.size() != 1) throw std::runtime_error("not one kernel in " + arguments);
  return metrics.begin()->second[0];
}

void Sandbox::use_stand_in(const std::string& name) {
  const fs::path directory = scratch_.path() / "stand-in";
  fs::create_directories(directory);
  fs::copy_file(fs::path(REGBLAME_SOURCE_DIR) / "tests/support" / ("stand_in_" + name), directory / name);
  environment_["PATH"] = directory.string() + ":" + environment_["PATH"];
}

void Sandbox::simulate_nvcc() {
  const fs::path directory = scratch_.path() / "simulated";
  fs::create_directories(directory);
  fs::copy_file(fs::path(REGBLAME_SOURCE_DIR) / "tests/support/stand_in_cuda", directory / "nvcc");
  environment_["PATH"] = directory.string() + ":" + environment_["PATH"];
}

void Sandbox::use_real_nvcc() {
  fs::remove_all(scratch_.path() / "simulated");
}

}  // namespace regblame::test
