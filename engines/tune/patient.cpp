#include "engines/tune/patient.hpp"

#include "analysis/budget/judge.hpp"
#include "analysis/names/name.hpp"
#include "analysis/source/outline.hpp"
#include "model/suffixes.hpp"
#include "replay/kernel_code.hpp"

namespace regblame::engines {
namespace {

/// Launches in other units are not read. So any other source that names the kernel may have one.
bool is_launched_elsewhere(Session& session, const Kernels& sharing, const analysis::SourceTexts& texts) {
  if (!session.has_git()) return true;
  const std::string leaf = analysis::parse_name(sharing.front().symbol).leaf;

  const std::string files = session.git().attempt({"grep", "-l", "-z", "-w", "-F", "--untracked", "-e", leaf}).out;
  return std::ranges::any_of(split(files, std::string_view("\0", 1)), [&](const std::string& file) {
    if (!is_code(file) || texts.contains(file) || std::ranges::count(sharing, file, &Kernel::source) > 0) return false;
    const std::string text = system::read_regular_file(session.project().root / file).value_or("");
    const bool has_its_own = std::ranges::any_of(analysis::outline(text), [&](const analysis::Definition& definition) {
      return definition.name == leaf && definition.body < definition.end &&
             std::ranges::count(definition.tokens, "__global__") > 0;
    });
    return !has_its_own && (contains(text, "<<<") || contains(text, "Launch"));
  });
}

MetricValue largest_block_of(Session& session, const Kernels& kernels) {
  std::int64_t largest = 0;
  for (const Kernel& kernel : kernels) {
    for (const analysis::BlockSize& size :
         analysis::judged_block_sizes(kernel, session.budget().config, session.options().launch)) {
      if (size.origin == analysis::BlockOrigin::assumed) return std::nullopt;
      largest = std::max(largest, size.threads);
    }
    // A size that was stated does not make those in use go away.
    for (const LaunchShape& site : kernel.in_source.sites) largest = std::max(largest, site.threads);
    for (const Launch& launch : kernel.in_run.launches) largest = std::max(largest, launch.threads);
  }
  return largest;
}

}  // namespace

analysis::SourceTexts texts_of(replay::Evaluator& evaluator, const replay::Version& version) {
  const Strings& inputs = evaluator.unit().measurement.inputs.items();
  analysis::SourceTexts texts;
  for (auto& [path, text] : evaluator.read(version, {inputs.begin(), inputs.end()}).texts) {
    if (text && std::ranges::count(inputs, path) > 0 && !code_suffix_of(path).is_fortran)
      texts[path] = std::move(*text);
  }
  return texts;
}

bool share_a_definition(const Kernel& one, const Kernel& other) {
  if (analysis::parse_name(one.symbol).leaf != analysis::parse_name(other.symbol).leaf) return false;
  if (one.in_source.file.empty() || other.in_source.file.empty()) return true;
  return one.in_source.file == other.in_source.file && one.in_source.line == other.in_source.line;
}

analysis::Patient patient_of(Session& session, const replay::Evaluator& evaluator, const analysis::SourceTexts& texts,
                             const Kernel& kernel, const Kernels& all) {
  const toolchains::Toolchain& toolchain = evaluator.toolchain();
  analysis::Patient patient{
      .kernel = kernel, .block = session.block_size(kernel), .head = analysis::head_of(kernel, texts)};
  patient.flag_for = [&toolchain, has_bounds = kernel[metric::launch_bound].has_value()](std::int64_t cap) {
    const Strings flags = toolchain.cap_flags(cap, has_bounds);
    return flags.empty() ? "" : flags.front();
  };
  if (!patient.head) return patient;

  Kernels sharing{kernel};
  std::ranges::copy_if(all, std::back_inserter(sharing),
                       [&](const Kernel& other) { return share_a_definition(kernel, other); });
  const bool is_stated =
      patient.block.origin == analysis::BlockOrigin::given || patient.block.origin == analysis::BlockOrigin::budget;
  if (is_stated || patient.head->is_static || !is_launched_elsewhere(session, sharing, texts))
    patient.largest_block = largest_block_of(session, sharing);
  return patient;
}

void add_loops(analysis::Patient& patient, replay::Evaluator& evaluator, const replay::Version& version) {
  const auto code = replay::code_of(evaluator, version, {.arch = patient.kernel.arch}, patient.kernel);
  if (!code) return;
  patient.loops = analysis::loops_in_code(*code);
  for (analysis::LoopInCode& loop : patient.loops) loop.parts.clear();
}

}  // namespace regblame::engines
