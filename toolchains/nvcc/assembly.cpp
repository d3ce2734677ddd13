// Register caps are tried on a unit's PTX.

#include <stdexcept>

#include <map>
#include <set>
#include "toolchains/nvcc/toolchain.hpp"

namespace regblame::toolchains::nvcc {
namespace {

/// ptxas's command as nvcc would give it, less its input, its output and any cap.
Strings ptxas_command(const Workbench& bench) {
  const std::string plan = bench.compile({"-x=cu", "--dryrun", "-cubin", "-o", bench.directory / "unused.cubin"}).err;
  const Strings words = split_words(between(plan, "#$ ptxas ", "\n").value_or(""));
  std::optional<fs::path> tool = fs::path(between(plan, "#$ _HERE_=", "\n").value_or("")) / "ptxas";
  if (!system::is_present(*tool)) tool = bench.find_tool("ptxas");
  if (words.empty() || !tool) throw std::runtime_error("nvcc does not say how it runs ptxas");
  Strings command{*tool};
  for (std::size_t at = 0; at < words.size(); ++at) {
    if (words[at] == "-o" || words[at].ends_with("-maxrregcount")) {
      ++at;
    } else if (!words[at].ends_with(".ptx") && !contains(words[at], "maxrregcount")) {
      command.push_back(words[at]);
    }
  }
  return command;
}

}  // namespace

Assembly ptx_assembly(const Workbench& bench) {
  const fs::path ptx = bench.directory / "kept.ptx";
  const system::Outcome made = bench.compile({"-x=cu", "-ptx", "-o", ptx});
  if (made.status != 0) throw std::runtime_error("the unit does not compile:\n" + made.err.substr(0, 1500));
  Assembly assembly;
  const std::string text = system::read_file(ptx);
  for (const std::string_view line : lines_of(text)) {
    if (const auto symbol = between(line, ".entry ", "(")) assembly.symbols.emplace_back(*symbol);
  }
  assembly.command_with_cap = [ptx, base = ptxas_command(bench)](const std::string& symbol, std::int64_t cap,
                                                                 bool has_bounds) {
    Strings command = base;
    append(command, {"-v", "-e", symbol, "-maxrregcount=" + std::to_string(cap), "-o", "/dev/null", ptx});
    if (has_bounds) command.emplace_back("--override-directive-values");
    return command;
  };
  return assembly;
}

}  // namespace regblame::toolchains::nvcc
