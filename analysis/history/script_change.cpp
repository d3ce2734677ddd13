#include "analysis/history/script_change.hpp"

#include <algorithm>
#include <map>

#include "model/file_kinds.hpp"
#include "toolchains/flag_meaning.hpp"

namespace regblame::analysis {
namespace {

using Words = std::set<std::string>;

/// "--device-debug" and "-G" are one term, and so are "--maxrregcount=32" and "-maxrregcount=32".
std::string canonical(std::string_view term) {
  if (!term.starts_with('-')) return std::string(term);
  const std::string_view name = term.substr(0, term.find('='));
  return std::string(toolchains::canonical_option(name)).append(term.substr(name.size()));
}

/// What stands between blanks, quotes and brackets. An option is a term of its own, also after "FLAGS=".
Strings terms_of(std::string_view text) {
  Strings terms;
  for (const std::string& term : split(replace_all(text, "=-", "= -"), " \t\"'`(),;[]{}\\")) {
    if (!term.starts_with("-X")) terms.push_back(canonical(term));
  }
  return terms;
}

Words terms_of_flags(const Strings& flags) {
  Words terms;
  for (const std::string& flag : flags) {
    const std::size_t start = std::min(flag.find('-'), flag.size());  // past "link: "
    const Strings own = start < flag.size() ? terms_of(flag.substr(start)) : Strings{flag};
    terms.insert(own.begin(), own.end());
  }
  return terms;
}

std::map<std::string, int> count_terms(std::string_view script) {
  std::map<std::string, int> counts;
  for (const std::string_view line : effective_lines(script)) {
    for (const std::string& term : terms_of(line.substr(0, line.find(" # ")))) ++counts[term];
  }
  return counts;
}

/// With the number that ends a word, since a build file says 90 for sm_90, and 17 for c++17.
Words words_of(std::string_view text) {
  Words words;
  for (const std::string& word : split(text, "=:/<>$?+-@")) {
    words.insert(word);
    const std::size_t number = word.rfind('_') + 1;
    if (number < word.size() && is_digit(word[number])) words.insert(word.substr(number));
  }
  return words;
}

struct Option {
  std::string term;
  std::string name;
  Words values;
};

Option option_of(const std::string& term) {
  std::string_view rest = std::string_view(term).substr(std::min(term.find_first_not_of('-'), term.size()));
  if (term.starts_with("-D") || term.starts_with("-U")) rest.remove_prefix(1);
  if (term.starts_with("-O")) return {term, "-O", {}};
  if (term.starts_with("-I")) return {term, std::string(file_name(rest.substr(1))), {}};
  const std::size_t equals = std::min(rest.find('='), rest.size());
  return {term, std::string(rest.substr(0, equals)), words_of(rest.substr(equals))};
}

/// Any change may hold one of these by chance.
bool is_commonplace(const std::string& value) {
  const Strings common{"0", "1", "on", "off", "true", "false", "c", ".", "outside", "build"};
  return std::ranges::count(common, lowercase(value)) > 0;
}

/// What came, or what went.
class Terms {
 public:
  /// `flags` are spelt out in the compile, so their values say nothing about any other flag.
  /// `known` are the options that the changed files spelt out before, as in "-maxrregcount=$(CAP)".
  Terms(const Words& terms, const Words& flags, const Words& known) : terms_(terms) {
    for (const std::string& term : known) known_names_.insert(option_of(term).name);
    for (const std::string& term : terms) {
      const Option option = option_of(term);
      names_.insert(option.name);
      if (flags.contains(term)) continue;
      values_.merge(words_of(term));
      names_.merge(words_of(term));
    }
  }

  bool has_name(const Option& option) const { return names_.contains(option.name); }

  bool has_value(const Option& option) const {
    const auto is_here = [&](const std::string& value) { return values_.contains(value); };
    return terms_.contains(option.term) || std::ranges::any_of(option.values, is_here);
  }

  /// Whether the option comes or goes on this side, and does not just change to or from some other value.
  bool has_alone(const Option& option, const Terms& other) const {
    if (other.has_name(option)) return false;
    if (terms_.contains(option.term)) return true;
    if (option.values.empty()) return option.name != "-O" && has_name(option);
    if (has_name(option) && has_value(option)) return true;
    // The same number may well be some other setting's.
    const auto is_telling = [&](const std::string& value) {
      return !is_commonplace(value) && values_.contains(value) &&
             (known_names_.contains(option.name) || !to_integer(value));
    };
    const auto is_rival = [](const std::string& value) { return is_digit(value[0]) && !is_commonplace(value); };
    return std::ranges::any_of(option.values, is_telling) && std::ranges::none_of(other.values_, is_rival);
  }

 private:
  const Words& terms_;
  Words known_names_;
  Words names_;
  Words values_;
};

std::vector<Option> options_only_in(const Words& terms, const Words& others) {
  std::vector<Option> options;
  for (const std::string& term : terms) {
    if (!others.contains(term)) options.push_back(option_of(term));
  }
  return options;
}

}  // namespace

void ScriptChange::add(std::string_view before, std::string_view after) {
  std::map<std::string, int> balance = count_terms(after);
  for (const auto& [term, count] : count_terms(before)) {
    balance[term] -= count;
    if (term.starts_with('-')) known_before_.insert(term);
  }
  for (const auto& [term, count] : balance) {
    if (count < 0) removed_.insert(term);
    if (count > 0) added_.insert(term);
  }
}

bool ScriptChange::shows(const Cause& cause) const {
  const Words old_terms = terms_of_flags(cause.flags_removed);
  const Words new_terms = terms_of_flags(cause.flags_added);
  const std::vector<Option> gone = options_only_in(old_terms, new_terms);
  const std::vector<Option> come = options_only_in(new_terms, old_terms);
  const Terms removed(removed_, old_terms, known_before_);
  const Terms added(added_, new_terms, known_before_);
  const auto is_shown = [](const Option& option, const Terms& side, const std::vector<Option>& others,
                           const Terms& other_side) {
    const auto counterpart = std::ranges::find(others, option.name, &Option::name);
    if (counterpart == others.end()) return side.has_alone(option, other_side);
    return (side.has_value(option) && other_side.has_value(*counterpart)) || side.has_alone(option, other_side) ||
           other_side.has_alone(*counterpart, side);
  };
  const auto is_shown_gone = [&](const Option& option) { return is_shown(option, removed, come, added); };
  const auto is_shown_come = [&](const Option& option) { return is_shown(option, added, gone, removed); };
  return !(gone.empty() && come.empty()) && std::ranges::all_of(gone, is_shown_gone) &&
         std::ranges::all_of(come, is_shown_come);
}

}  // namespace regblame::analysis
