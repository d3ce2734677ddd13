#include "tests/model/language.hpp"

#include <algorithm>
#include <sstream>

namespace regblame::model {
namespace {

void read_text(const std::string& text, Macros& macros, const std::function<std::string(const std::string&)>& read,
               Compiled& compiled) {
  compiled.texts.push_back(text);
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    std::istringstream words(line);
    std::string verb;
    std::string name;
    words >> verb >> name;
    if (verb == "use") read_text(read(name), macros, read, compiled);
    if (verb == "set") words >> macros[name];
    if (verb != "gpu") continue;
    int need = 0;
    for (std::string term; words >> term;) need += std::isdigit(term[0]) != 0 ? std::stoi(term) : macros[term];
    compiled.spills[name] = 4 * std::max(need - 40, 0);
  }
}

}  // namespace

Compiled compile(const std::string& source, Macros macros, const std::function<std::string(const std::string&)>& read) {
  Compiled compiled;
  read_text(source, macros, read, compiled);
  return compiled;
}

}  // namespace regblame::model
