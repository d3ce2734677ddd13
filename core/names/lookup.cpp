// Names as people type and read them: patterns, and short forms.

#include <algorithm>

#include "core/names/name.hpp"

namespace regblame::core {
namespace {

std::string squeezed(std::string_view text) {
  return replace_all(text, " ", "");
}

/// Keeps the scope of a lambda or of a nested type, which is all that tells it from the others.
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

std::string folded_below(std::string_view name, int deepest) {
  std::string folded;
  int depth = 0;
  for (const char c : name) {
    if (c == '>') --depth;
    if (depth <= deepest) folded += c;
    if (c == '<' && ++depth == deepest + 1) folded += "...";
  }
  return folded;
}

}  // namespace

std::string shorten(const std::string& readable, std::size_t width) {
  if (readable.size() <= width) return readable;
  const std::string bare = without_namespaces(readable);
  std::string name = bare;
  for (int depth = 3; depth >= 1 && name.size() > width; --depth) name = folded_below(bare, depth);
  if (name.size() <= width) return name;
  const std::string_view end = name.ends_with('>') && name.find('<') + 4 < width ? "...>" : "...";
  std::size_t kept = std::max(width, end.size() + 1) - end.size();
  while (kept > 1 && kept < name.size() && (static_cast<unsigned char>(name[kept]) & 0xC0U) == 0x80) --kept;
  while (kept > 1 && name[kept - 1] == '.') --kept;
  return name.substr(0, kept).append(end);
}

Pattern::Pattern(const std::string& text)
    : text_(squeezed(text)),
      signature_(contains(text, "_Z") || text.ends_with('_') ? parse_name(text).signature : "") {}

bool Pattern::matches(const std::string& symbol) const {
  if (text_.empty() || text_ == squeezed(symbol)) return true;
  const KernelName name = parse_name(symbol);
  if (name.signature == signature_) return true;
  const std::string readable = squeezed(name.readable);
  if (contains(readable, text_) || contains(without_namespaces(readable), text_)) return true;
  if (contains(text_, "(") && contains(readable + squeezed(name.parameters), text_)) return true;
  // "..." is where shorten() left something out.
  return name_glob_matches(replace_all(text_, "...", "*"), name) ||
         (contains(text_, "...") && glob_matches(replace_all(text_, "...", "*"), without_namespaces(readable)));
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

}  // namespace regblame::core
