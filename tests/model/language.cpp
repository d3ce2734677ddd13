#include "tests/model/language.hpp"

#include <algorithm>
#include <sstream>

namespace regblame::model_test {
namespace {

std::string text_between(const std::string& line, const std::string& open, char close) {
  const std::size_t start = line.find(open) + open.size();
  return line.substr(start, line.find(close, start) - start);
}

int argument_of(const std::string& call, const std::string& line, CompileOptions& options) {
  std::istringstream terms(text_between(line, " " + call + "(", ')'));
  int sum = 0;
  for (std::string term; terms >> term;) {
    if (term == "+") continue;
    sum += std::isdigit(term[0]) != 0 ? std::stoi(term) : options.macros[term];
  }
  return sum;
}

CompiledKernel compile_kernel(const std::string& name, const std::string& line, CompileOptions& options) {
  int live = argument_of("live", line, options);
  int registers = argument_of("registers", line, options);
  if (options.toolkit == 2) {
    // Like a real new release, it is better for some kernels and worse for others.
    live += name[0] < 'p' ? 3 : -2;
    if (name[1] < 'g') registers += 2;
  }
  if (options.is_debug) live += 10;
  return {.spills = 4 * std::max(live - 40, 0), .registers = registers, .stack = argument_of("stack", line, options)};
}

void compile_text(const std::string& text, CompileOptions& options, const HeaderReader& read,
                  std::map<std::string, CompiledKernel>& kernels) {
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("#include")) compile_text(read(text_between(line, "\"", '"')), options, read, kernels);
    if (line.starts_with("#define"))
      options.macros[text_between(line, " ", ' ')] = std::stoi(line.substr(line.rfind(' ')));
    if (line.starts_with("__global__")) {
      const std::string name = text_between(line, "void ", '(');
      kernels[name] = compile_kernel(name, line, options);
    }
  }
}

}  // namespace

std::map<std::string, CompiledKernel> compile(const std::string& source, CompileOptions options,
                                              const HeaderReader& read) {
  std::map<std::string, CompiledKernel> kernels;
  compile_text(source, options, read, kernels);
  return kernels;
}

}  // namespace regblame::model_test
