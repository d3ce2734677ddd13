#include "replay/reduced_source.hpp"

#include <algorithm>

#include "analysis/names/name.hpp"
#include "analysis/source/outline.hpp"
#include "model/suffixes.hpp"

namespace regblame::replay {
namespace {

ReductionInput with_recorded_inputs(Evaluator& evaluator, const Version& version, const Kernels& kernels) {
  const Strings& inputs = evaluator.unit().measurement.inputs.items();
  return reduction_input(evaluator, version, {inputs.begin(), inputs.end()}, kernels);
}

std::string_view text_in(const Version& reduced, const std::string& path, std::string_view whole) {
  if (reduced.overlay.contains(path)) return reduced.overlay.at(path).value();
  return whole;
}

}  // namespace

bool can_reduce(const Evaluator& evaluator, const Kernel& kernel) {
  const Recipe& recipe = evaluator.unit().recipe;
  // Other units may call what would be taken away from relocatable code.
  const bool is_linked = recipe.link_flags || evaluator.meaning().relocatable;
  return !code_suffix_of(recipe.compiles.at(0).source).is_fortran && !is_linked &&
         analysis::can_be_named(kernel.symbol);
}

ReductionInput reduction_input(Evaluator& evaluator, const Version& version, const std::set<std::string>& files,
                               Kernels kernels) {
  VersionFiles read = evaluator.read(version, files);
  ReductionInput input{.version = version, .source = read.source, .texts = {}, .kernels = std::move(kernels)};
  for (auto& [path, text] : read.texts) {
    if (text) input.texts[path] = std::move(*text);
  }
  return input;
}

std::vector<Version> reduce_together(const std::vector<ReductionInput>& inputs) {
  std::vector<analysis::SourceTexts> texts;
  Strings words;
  bool has_overloads = false;
  for (const ReductionInput& input : inputs) {
    has_overloads = analysis::drop_other_overloads(texts.emplace_back(input.texts), input.kernels) || has_overloads;
    for (const Kernel& kernel : input.kernels) toolchains::append(words, analysis::words_in_name(kernel.symbol));
  }
  analysis::reduce_sources(texts, words);
  std::vector<Version> versions;
  for (const ReductionInput& input : inputs) {
    analysis::SourceTexts& own = texts[versions.size()];
    own[input.source] +=
        "\n\n// The end of the reduced source.\n" + analysis::line_that_keeps(input.kernels, has_overloads);
    Version& reduced = versions.emplace_back(input.version);
    reduced.is_reduced = true;
    for (auto& [path, text] : own) {
      if (!input.texts.contains(path) || text != input.texts.at(path)) reduced.overlay[path] = std::move(text);
    }
  }
  return versions;
}

bool changes_what_is_kept(const std::string& patch) {
  return contains(patch, "regblame_kept[]");
}

bool has_metrics_of(const Kernels& kernels, const Kernel& known) {
  const Kernel* const found = analysis::KernelFinder(kernels).find_by_name(known);
  return found != nullptr && found->at(metric::registers) && known[metric::registers] && !metrics_differ(*found, known);
}

Version reduced_if_faithful(Evaluator& evaluator, const Version& version, const Kernels& kernels) {
  const std::string& arch = kernels.at(0).arch;
  const auto count = static_cast<std::size_t>(std::ranges::count(evaluator.unit().kernels, arch, &Kernel::arch));
  const auto qualifies = [&](const Kernel& kernel) { return kernel.arch == arch && can_reduce(evaluator, kernel); };
  if (count < kernels_worth_reducing * kernels.size() || !std::ranges::all_of(kernels, qualifies)) return version;

  const ReductionInput input = with_recorded_inputs(evaluator, version, kernels);
  const Version reduced = reduce_together({input}).front();
  // A function that is not inlined is compiled to suit all its callers.
  for (const auto& [path, text] : input.texts) {
    if (contains(text_in(reduced, path, text), "noinline")) return version;
  }
  const Kernels compiled = evaluator.evaluate(reduced, {.arch = arch}).kernels;
  const bool is_faithful =
      std::ranges::all_of(kernels, [&](const Kernel& kernel) { return has_metrics_of(compiled, kernel); });
  return is_faithful ? reduced : version;
}

std::optional<Digest> digest_of_code(Evaluator& evaluator, const Version& version, const Kernels& kernels) {
  const ReductionInput input = with_recorded_inputs(evaluator, version, kernels);
  const Version reduced = reduce_together({input}).front();
  std::set<std::string> names;
  for (const Kernel& kernel : kernels) names.insert(analysis::parse_name(kernel.symbol).leaf);
  std::set<std::string> undefined = names;
  std::string code;
  for (const auto& [path, text] : input.texts) {
    for (const Token& token : tokens_of(text_in(reduced, path, text))) code.append(token.text).push_back(' ');
    for (const analysis::Definition& definition : analysis::outline(text)) {
      undefined.erase(definition.name);
      if (std::ranges::any_of(definition.tokens, [&](const std::string& token) { return names.contains(token); }))
        code += join(definition.tokens, " ");
    }
  }
  return undefined.empty() ? std::optional(digest_of(code)) : std::nullopt;
}

bool reduction_holds_under(const Evaluator& evaluator, const Variation& variation, const std::string& recorded_arch) {
  const auto is_a_cap = [&](const std::string& flag) {
    const std::int64_t cap = to_integer(flag.substr(flag.rfind('=') + 1)).value_or(0);
    return std::ranges::count(evaluator.toolchain().cap_flags(cap, false), flag) > 0;
  };
  return variation.arch == recorded_arch && std::ranges::all_of(variation.flags, is_a_cap);
}

}  // namespace regblame::replay
