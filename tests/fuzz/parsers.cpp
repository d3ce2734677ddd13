// A libFuzzer target for each parser: the program's name says which. A parser may refuse its input, and nothing else.

#include <cerrno>

#include "analysis/budget/lock.hpp"
#include "analysis/exchange/exchange.hpp"
#include "analysis/history/answers.hpp"
#include "analysis/hunks/hunk_search.hpp"
#include "analysis/identity/pairing.hpp"
#include "analysis/launch/run.hpp"
#include "analysis/launch/sites.hpp"
#include "analysis/names/name.hpp"
#include "analysis/names/shortening.hpp"
#include "analysis/occupancy.hpp"
#include "analysis/source/outline.hpp"
#include "analysis/source/reduction.hpp"
#include "analysis/tune/cure.hpp"
#include "protocol/codec.hpp"
#include "protocol/framing.hpp"
#include "protocol/questions.hpp"
#include "targets/amd/code_object.hpp"
#include "targets/amd/remarks.hpp"
#include "targets/elf.hpp"
#include "targets/nvidia/analysis.hpp"
#include "targets/nvidia/cubin.hpp"
#include "targets/nvidia/cuobjdump.hpp"
#include "targets/nvidia/pastes/paste.hpp"
#include "targets/nvidia/ptxas.hpp"
#include "targets/nvidia/report_line.hpp"
#include "toolchains/nvhpc/inputs.hpp"
#include "toolchains/registry.hpp"

namespace {

using namespace regblame;
using namespace regblame::analysis;
using namespace regblame::targets;
using namespace regblame::targets::nvidia;
using namespace regblame::toolchains;
using regblame::protocol::decode;

void fuzz_command(std::string_view input) {
  const CommandContext context{[](const std::string& path) { return "/p/" + path; },
                               [&](const std::string&) { return std::string(input.substr(0, 100)); },
                               [](const std::string&) { return ""; }};
  for (const Toolchain* toolchain : all_toolchains())
    portable_flags(toolchain->parse(split_words(input), context).flags, {"/p", "/p/b", "/t"});
  parse_depfile(input);
}

void fuzz_message(std::string_view input) {
  if (input.size() % 3 == 0) regblame::protocol::parse_request(input);
  if (input.size() % 3 == 1) decode<regblame::protocol::Question>(input);
  if (input.size() % 3 == 2) decode<Record>(input);
}

void fuzz_names(std::string_view input) {
  Kernels kernels;
  for (const std::string& symbol : split(input, "\n")) {
    shorten(parse_name(symbol).readable, 30);
    kernels.emplace_back().symbol = symbol;
  }
  shorten_apart(split(input, "\n"), 20);
  changed_arguments(std::string(input.substr(0, input.size() / 2)), std::string(input.substr(input.size() / 2)));
  pair_kernels(std::span(kernels).first(kernels.size() / 2), std::span(kernels).subspan(kernels.size() / 2));
}

void fuzz_source(std::string_view input) {
  const std::string before(input.substr(0, input.size() / 2));
  const std::string after(input.substr(input.size() / 2));
  const Patch patch({{"f", before, after, {{0, lines_of(before).size(), 0, lines_of(after).size()}}}});
  std::size_t left = 10;
  const auto outcomes = [&](const std::vector<Selection>& subsets) {
    std::vector<SubsetOutcome> found;
    found.reserve(subsets.size());
    for (const Selection& subset : subsets)
      found.push_back({subset.contains(2) ? MetricValue() : MetricValue(subset.contains(1) ? 1 : 0), before});
    left -= subsets.size();
    return found;
  };
  find_hunks(patch, {.kernel_words = {"k"}, .before = 0, .after = 1}, {outcomes, [&] { return left; }});
  std::vector<SourceTexts> versions{{{"f", before}}, {{"f", after}}};
  reduce_sources(versions, {"k"});
  Kernel kernel;
  kernel.symbol = "k";
  const SourceTexts texts{{"a", std::string(input)}};
  if (const auto edits = edits_for({.annotation = "b", .unrolls = {{.loop = {"a", 2}}}}, kernel, texts))
    with_edits(texts, *edits);
  nvhpc::references_in(input);
  nvhpc::without_date(input);
  parse_diff(input);
}

void fuzz_launches(std::string_view input) {
  Kernels kernels(2);
  kernels[0].symbol = "k<32>()";
  kernels[1].symbol = "k<float>(int)";
  read_sources({.source = "a",
                .files = {{"a", std::make_shared<SourceFile>(std::string(input))}},
                .flags = {std::string(input.substr(0, 20))}},
               kernels);
  read_traces({std::string(input)}, 0);
}

void fuzz_binary(std::string_view input) {
  Kernels kernels(1);
  kernels[0].symbol = "k";
  kernels[0].arch = "sm_80";
  add_launch_bounds(kernels, input);
  marked_spills(cubin_with(input, kernels[0]), "k");
  add_marked_spills(kernels, input);
  thin_members(input);
  objects_in(input);
}

void fuzz_code_object(std::string_view input) {
  amd::parse_remarks(input);
  for (const Kernel& kernel : amd::kernels_in_binary(input).value_or(Kernels{})) analysis::occupancy_of(kernel, {256});
}

void fuzz_report(std::string_view input) {
  final_kernels(parse_report(input));
  without_report(input, {});
  parse_resource_dump(input);
  read_paste(input);
  analyse({}, parse_disassembly(input, input, "k"), {}, [](const SourceLine&) { return "sin("; });
}

const std::map<std::string_view, void (*)(std::string_view)> parsers{
    {"fuzz_binary", fuzz_binary},
    {"fuzz_budget",
     [](std::string_view input) {
       contains(input, "allow") ? void(format_lock(parse_lock(input))) : void(parse_config(input));
     }},
    {"fuzz_code_object", fuzz_code_object},
    {"fuzz_command", fuzz_command},
    {"fuzz_export", [](std::string_view input) { parse_export(input, "f"); }},
    {"fuzz_launches", fuzz_launches},
    {"fuzz_message", fuzz_message},
    {"fuzz_names", fuzz_names},
    {"fuzz_report", fuzz_report},
    {"fuzz_source", fuzz_source},
};

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const auto parser = parsers.at(program_invocation_short_name);
  try {
    parser({reinterpret_cast<const char*>(data), size});
  } catch (const std::runtime_error&) {
    return 0;
  }
  return 0;
}
