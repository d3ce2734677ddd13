#include "replay/reduced_source.hpp"

#include <algorithm>

#include "analysis/names/name.hpp"
#include "analysis/source/outline.hpp"

namespace regblame::replay {

bool can_cut(const Compiler& compiler, const Kernel& kernel) {
  const bool is_fortran = code_suffix_of(compiler.own().source).is_fortran;
  // Other units may call what a cut of relocatable code would take away.
  const bool is_linked = compiler.unit().recipe.link_flags || compiler.meaning({}).relocatable;
  return !is_fortran && !is_linked && analysis::can_be_named(kernel.symbol);
}

Uncut read_uncut(const Compiler& compiler, const Version& version, const std::set<std::string>& files,
                 Kernels kernels) {
  Uncut uncut{.version = version, .source = compiler.source(), .texts = {}, .kernels = std::move(kernels)};
  const auto read = [&](const std::string& path) {
    const fs::path file = compiler.scratch().root() / path;
    if (path.starts_with('/') || fs::is_symlink(file)) return;
    if (auto text = system::read_regular_file(file)) uncut.texts[path] = std::move(*text);
  };
  std::ranges::for_each(files, read);
  read(uncut.source);
  return uncut;
}

std::vector<Version> cut_together(const Compiler& compiler, const std::vector<Uncut>& versions) {
  std::vector<analysis::SourceTexts> texts;
  Strings words;
  for (const Uncut& uncut : versions) {
    texts.push_back(uncut.texts);
    for (const Kernel& kernel : uncut.kernels) toolchains::append(words, analysis::words_in_name(kernel.symbol));
  }
  analysis::reduce_sources(texts, words);

  std::vector<Version> cuts;
  for (const Uncut& uncut : versions) {
    analysis::SourceTexts& own = texts[cuts.size()];
    own[uncut.source] +=
        "\n\n// The end of the cut.\n" + analysis::line_that_keeps(uncut.kernels, compiler.unit().kernels);
    Version& cut = cuts.emplace_back(uncut.version);
    cut.is_reduced = true;
    for (auto& [path, text] : own) {
      if (!uncut.texts.contains(path) || text != uncut.texts.at(path)) cut.overlay[path] = std::move(text);
    }
  }
  return cuts;
}

bool changes_what_is_kept(const std::string& patch) {
  return contains(patch, "regblame_kept[]");
}

bool has_metrics_of(const Kernels& kernels, const Kernel& known) {
  const Kernel* const found = analysis::KernelFinder(kernels).find_by_name(known);
  return found != nullptr && found->at(metric::registers) && known[metric::registers] && !metrics_differ(*found, known);
}

Version cut_if_true(Compiler& compiler, const Version& version, const Kernels& kernels) {
  const ReplayableUnit& unit = compiler.unit();
  const std::string& arch = kernels.at(0).arch;
  const auto count = static_cast<std::size_t>(std::ranges::count(unit.kernels, arch, &Kernel::arch));
  const auto qualifies = [&](const Kernel& kernel) { return kernel.arch == arch && can_cut(compiler, kernel); };
  if (count < kernels_worth_a_cut * kernels.size() || !std::ranges::all_of(kernels, qualifies)) return version;

  compiler.prepare(version);
  const Strings& inputs = unit.measurement.inputs.items();
  const Uncut uncut = read_uncut(compiler, version, {inputs.begin(), inputs.end()}, kernels);
  const Version cut = cut_together(compiler, {uncut}).front();
  // A function that is not inlined is compiled to suit all its callers.
  for (const auto& [path, text] : uncut.texts) {
    if (contains(cut.overlay.contains(path) ? cut.overlay.at(path).value() : text, "noinline")) return version;
  }
  compiler.prepare(cut);
  const Kernels compiled = compiler.compile({.arch = arch}).kernels;
  const bool is_true =
      std::ranges::all_of(kernels, [&](const Kernel& kernel) { return has_metrics_of(compiled, kernel); });
  return is_true ? cut : version;
}

std::optional<Digest> digest_of_code(Compiler& compiler, const Version& version, const Kernels& kernels) {
  compiler.prepare(version);
  const Strings& inputs = compiler.unit().measurement.inputs.items();
  const Uncut uncut = read_uncut(compiler, version, {inputs.begin(), inputs.end()}, kernels);
  const Version cut = cut_together(compiler, {uncut}).front();
  std::set<std::string> names;
  for (const Kernel& kernel : kernels) names.insert(analysis::parse_name(kernel.symbol).leaf);

  std::set<std::string> undefined = names;
  std::string code;
  for (const auto& [path, text] : uncut.texts) {
    const std::string& kept = cut.overlay.contains(path) ? cut.overlay.at(path).value() : text;
    for (const Token& token : tokens_of(kept)) code.append(token.text).push_back(' ');
    for (const analysis::Definition& definition : analysis::outline(text)) {
      undefined.erase(definition.name);
      if (std::ranges::any_of(definition.tokens, [&](const std::string& token) { return names.contains(token); }))
        code += join(definition.tokens, " ");
    }
  }
  return undefined.empty() ? std::optional(digest_of(code)) : std::nullopt;
}

bool cut_holds_under(const Compiler& compiler, const Variation& variation, const std::string& recorded_arch) {
  const auto is_a_cap = [&](const std::string& flag) {
    const std::int64_t cap = to_integer(flag.substr(flag.rfind('=') + 1)).value_or(0);
    return std::ranges::count(compiler.toolchain().cap_flags(cap, false), flag) > 0;
  };
  return variation.arch == recorded_arch && std::ranges::all_of(variation.flags, is_a_cap);
}

}  // namespace regblame::replay
