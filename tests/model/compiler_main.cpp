// Stands in for nvcc in the model's histories.

#include <fstream>
#include <iostream>
#include <sstream>

#include "tests/model/language.hpp"

int main(int count, char** words) {
  regblame::model::Macros macros;
  std::vector<std::string> folders;
  std::map<std::string, std::string> values;
  std::string source;
  for (int at = 1; at < count; ++at) {
    const std::string word = words[at];
    if (word == "--version") {
      std::cout << "Cuda compilation tools, release 0.0, V0.0.2\n";
      return 0;
    }
    if (word == "-o" || word == "-MF") values[word] = words[++at];
    if (word.starts_with("-I")) folders.push_back(word.substr(2));
    if (word.starts_with("-D")) macros[word.substr(2, word.find('=') - 2)] = std::stoi(word.substr(word.find('=') + 1));
    if (word.ends_with(".cu")) source = word;
  }

  std::string files_read;
  const auto read = [&](const std::string& path) {
    std::ostringstream text;
    text << std::ifstream(path).rdbuf();
    files_read += " " + path;
    return text.str();
  };
  const auto read_header = [&](const std::string& name) {
    for (const std::string& folder : folders) {
      if (std::ifstream(folder + "/" + name)) return read(folder + "/" + name);
    }
    throw std::runtime_error(name + " is not there");
  };
  std::cerr << "ptxas info    : 0 bytes gmem\n";
  for (const auto& [kernel, spills] : regblame::model::compile(read(source), macros, read_header).spills) {
    std::cerr << "ptxas info    : Compiling entry function '" << kernel << "' for 'sm_80'\n"
              << "ptxas info    : Function properties for " << kernel << "\n"
              << "    0 bytes stack frame, " << spills << " bytes spill stores, 0 bytes spill loads\n"
              << "ptxas info    : Used 32 registers, used 0 barriers\n";
  }
  std::ofstream(values["-MF"]) << "object :" << files_read << "\n";
  std::ofstream(values["-o"]) << "object\n";
}
