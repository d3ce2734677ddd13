// Stands in for nvcc in the model's histories. It is built once for each STAND_IN_TOOLKIT, and reads two variables:
//
//   STAND_IN_VERBOSE  if set, it prints its arguments and the files that it read before its report
//   STAND_IN_VICTIM   a file. If that holds the source's name, the compile is killed, and adds a line to the file

#include <csignal>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <sstream>
#include <vector>

#include "tests/model/language.hpp"

namespace {

using Words = std::vector<std::string>;

struct Invocation {
  regblame::model_test::CompileOptions options;
  Words include_directories;
  std::string source;
  std::string output;
  std::string depfile;
  bool only_lists_inputs = false;
  bool only_prints_version = false;
};

Invocation parse_arguments(const Words& words) {
  Invocation call;
  call.options.toolkit = STAND_IN_TOOLKIT;
  for (std::size_t at = 1; at < words.size(); ++at) {
    const std::string& word = words[at];
    const auto value = [&] { return word.size() == 2 ? words.at(++at) : word.substr(word[2] == '=' ? 3 : 2); };
    if (word == "--version") call.only_prints_version = true;
    if (word == "-M") call.only_lists_inputs = true;
    if (word == "-G") call.options.is_debug = true;
    if (word == "-o") call.output = words.at(++at);
    if (word == "-MF") call.depfile = words.at(++at);
    if (word.starts_with("-I")) call.include_directories.push_back(value());
    if (word.starts_with("-D")) {
      const std::string definition = value();
      const std::size_t equals = definition.find('=');
      call.options.macros[definition.substr(0, equals)] = std::stoi(definition.substr(equals + 1));
    }
    if (word.ends_with(".cu")) call.source = word;
  }
  return call;
}

std::string read_input(const std::string& path, Words& inputs) {
  const std::ifstream file(path);
  if (!file) throw std::runtime_error(path + ": No such file or directory");
  std::ostringstream text;
  text << file.rdbuf();
  inputs.push_back(path);
  return text.str();
}

std::string find_header(const std::string& name, const Words& directories) {
  for (const std::string& directory : directories) {
    if (std::ifstream(directory + "/" + name)) return directory + "/" + name;
  }
  throw std::runtime_error(name + ": No such file or directory");
}

void die_if_victim(const std::string& source) {
  const char* const file = std::getenv("STAND_IN_VICTIM");
  std::string victim;
  if (file == nullptr || !(std::ifstream(file) >> victim) || victim != std::filesystem::path(source).filename()) return;
  std::ofstream(file, std::ios::app) << "killed\n";
  std::raise(SIGKILL);
}

void run_compiler(const Words& words) {
  const Invocation call = parse_arguments(words);
  if (call.only_prints_version) {
    std::cout << "Cuda compilation tools, release 0.0, V0.0." << STAND_IN_TOOLKIT << "\n";
    return;
  }
  Words inputs;
  const auto kernels = compile(read_input(call.source, inputs), call.options, [&](const std::string& name) {
    return read_input(find_header(name, call.include_directories), inputs);
  });
  std::string rule = "object :";
  for (const std::string& input : inputs) rule += " " + input;
  if (call.only_lists_inputs) {
    const std::string& file = call.depfile.empty() ? call.output : call.depfile;
    if (file.empty()) {
      std::cout << rule << "\n";
    } else {
      std::ofstream(file) << rule << "\n";
    }
    return;
  }

  die_if_victim(call.source);
  std::ostringstream report;
  if (std::getenv("STAND_IN_VERBOSE") != nullptr) {
    report << "#$ source " << call.source << "\n";
    for (const std::string& word : words) report << "#$ word " << word << "\n";
    for (const std::string& input : inputs) report << "#$ read " << input << "\n";
  }
  report << "ptxas info    : 0 bytes gmem\n";
  for (const auto& [name, kernel] : kernels) {
    report << "ptxas info    : Compiling entry function '" << name << "' for 'sm_80'\n"
           << "ptxas info    : Function properties for " << name << "\n"
           << "    " << kernel.stack << " bytes stack frame, " << kernel.spills
           << " bytes spill stores, 0 bytes spill loads\n"
           << "ptxas info    : Used " << kernel.registers << " registers, used 0 barriers\n";
  }
  std::cerr << report.str();
  if (!call.depfile.empty()) std::ofstream(call.depfile) << rule << "\n";
  std::ofstream(call.output) << "object\n";
}

}  // namespace

int main(int count, char** words) {
  try {
    run_compiler({words, words + count});
  } catch (const std::exception& error) {
    std::cerr << "fatal error: " << error.what() << "\n";
    return 1;
  }
}
