#include "analysis/names/name.hpp"

#include <algorithm>
#include <span>

#include "targets/registry.hpp"

namespace regblame::analysis {
namespace {

std::string squeezed(std::string_view text) {
  return replace_all(text, " ", "");
}

}  // namespace

KernelName parse_name(std::string_view symbol) {
  return read_symbol(symbol, targets::all_targets());
}

std::string without_namespaces(std::string_view name) {
  std::string bare;
  for (std::size_t at = 0; at < name.size(); ++at) {
    const std::string_view rest = name.substr(at);
    if (!rest.starts_with("::") || rest.starts_with("::lambda#") || bare.empty() || !is_word_character(bare.back())) {
      bare += name[at];
      continue;
    }
    while (!bare.empty() && is_word_character(bare.back())) bare.pop_back();
    ++at;
  }
  return bare;
}

bool fits_shortened(std::string_view shortened, std::string_view name) {
  constexpr std::string_view gap = "...";
  std::size_t end = shortened.find(gap);
  if (end == std::string_view::npos) return shortened == name;
  if (!name.starts_with(shortened.substr(0, end))) return false;
  name.remove_prefix(end);
  shortened.remove_prefix(end + gap.size());
  while ((end = shortened.find(gap)) != std::string_view::npos) {
    const std::size_t found = name.find(shortened.substr(0, end));
    if (found == std::string_view::npos) return false;
    name.remove_prefix(found + end);
    shortened.remove_prefix(end + gap.size());
  }
  return name.ends_with(shortened);
}

Pattern::Pattern(const std::string& text)
    : text_(squeezed(text)),
      signature_(contains(text, "_Z") || text.ends_with('_') ? parse_name(text).signature : "") {}

bool Pattern::matches(const std::string& symbol) const {
  if (text_.empty() || text_ == squeezed(symbol)) return true;
  const KernelName name = parse_name(symbol);
  if (name.signature == signature_) return true;
  const std::string readable = squeezed(name.readable);
  if (names(symbol) || contains(without_namespaces(squeezed(plain_name(name.readable))), text_)) return true;
  if (contains(readable, text_) || contains(without_namespaces(readable), text_)) return true;
  if (contains(text_, "(") && contains(readable + squeezed(name.parameters), text_)) return true;
  // "..." is where shorten() left something out.
  return name_glob_matches(replace_all(text_, "...", "*"), name) ||
         (contains(text_, "...") && glob_matches(replace_all(text_, "...", "*"), without_namespaces(readable)));
}

bool Pattern::names(const std::string& symbol) const {
  const KernelName name = parse_name(symbol);
  const std::string plain = squeezed(plain_name(name.readable));
  const std::string parameters = squeezed(name.parameters);
  const Strings forms{squeezed(name.readable), plain, without_namespaces(plain)};
  // A name that was shortened may have lost its namespaces; one that is whole has not.
  const bool is_shortened = contains(text_, "<") || contains(text_, "...");
  return std::ranges::any_of(std::span(forms).first(is_shortened ? 3 : 2), [&](const std::string& form) {
    return fits_shortened(text_, form) || (contains(text_, "(") && fits_shortened(text_, form + parameters));
  });
}

bool name_glob_matches(const std::string& glob, const KernelName& name) {
  const std::string wanted = squeezed(glob);
  const std::string unqualified =
      name.readable.substr(std::min(name.base.size() - name.leaf.size(), name.readable.size()));
  const Strings forms{name.readable, name.base, name.leaf, unqualified};
  return std::ranges::any_of(forms, [&](const std::string& form) {
    return glob_matches(wanted, squeezed(form)) ||
           (contains(wanted, "(") && glob_matches(wanted, squeezed(form + name.parameters)));
  });
}

}  // namespace regblame::analysis
