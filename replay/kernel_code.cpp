#include "replay/kernel_code.hpp"

#include "analysis/kernels.hpp"
#include "analysis/vocabulary.hpp"

namespace regblame::replay {

std::optional<analysis::CodeVersion> code_of(Evaluator& evaluator, const Version& version, const Variation& variation,
                                             const Kernel& kernel) {
  if (!evaluator.toolchain().traits().writes_assembly) return std::nullopt;
  std::vector<KernelCode> all;
  try {
    if (version.is_reduced) all = evaluator.evaluate(version, variation).trial.code;
    Variation as_assembly = variation;
    as_assembly.as_assembly = true;
    if (all.empty()) all = evaluator.evaluate(version, as_assembly, "its assembly").trial.code;
  } catch (const OutOfCompiles&) {
    return std::nullopt;
  }
  Kernels named;
  for (const KernelCode& code : all) named.emplace_back(kernel).symbol = code.symbol;
  analysis::KernelFinder finder(named);
  const Kernel* found = finder.find(kernel);
  if (found == nullptr) found = finder.find_by_name(kernel);
  if (found == nullptr) return std::nullopt;

  analysis::CodeVersion own{.code = std::move(all[static_cast<std::size_t>(found - named.data())]), .texts = {}};
  std::set<std::string> files;
  for (const CodePart& part : own.code.parts) {
    for (const SourceLine& line : part.lines) files.insert(line.file);
  }
  for (auto& [path, text] : evaluator.read(version, files).texts) own.texts[path] = std::move(text).value_or("");
  return own;
}

bool may_be_noise(const Kernel& before, const Kernel& after, Metric metric) {
  constexpr std::int64_t one_granule = 8;
  return metric == metric::registers && after[metric].value_or(0) - before[metric].value_or(0) <= one_granule;
}

}  // namespace regblame::replay
