#include "analysis/launch/sites.hpp"

#include <algorithm>

#include "analysis/launch/constants.hpp"
#include "analysis/launch/reach.hpp"
#include "analysis/names/name.hpp"
#include "analysis/occupancy.hpp"

namespace regblame::analysis {
namespace {

/// One launch, as it is written.
struct Site {
  const Body* body = nullptr;
  std::size_t place = 0;
  std::vector<Code> template_arguments;
  Code block;
  std::optional<Code> shared;
  Reach reach = Reach::possible;
};

struct Place {
  std::string file;
  std::int64_t line = 0;
  std::size_t parameters = 0;
  std::set<std::string> parameter_words{};
};

/// The kernels of one name.
struct Family {
  std::map<std::string, KernelName> instances;  ///< by symbol
  std::vector<Site> sites;
  std::vector<Place> definitions;
  std::set<Strings> declared_forms;  ///< of the parameters, in each declaration
  bool has_other_uses = false;
  bool has_dynamic_shared = false;
};

/// What a site is to one instance.
struct Reading {
  std::optional<LaunchShape> shape;  ///< nothing if it cannot be worked out
};

bool has_run(const Body& body, std::size_t at, const char* token) {
  return body.token(at) == token && body.token(at + 1) == token && body.token(at + 2) == token;
}

/// Calls that take a kernel, and do not launch it.
bool only_asks_about(const Body& body, std::size_t at) {
  for (std::size_t opening = body.opening_around(at); body.token(opening) == "(";
       opening = body.opening_around(opening)) {
    const std::string& callee = body.token(opening - 1);
    for (const char* lead : {"cudaFunc", "cudaOccupancy", "hipFunc", "hipOccupancy"}) {
      if (callee.starts_with(lead)) return true;
    }
  }
  return false;
}

bool is_declaration(const Body& body, std::size_t at) {
  while (at-- > 0 && !is_among_words(body.token(at), " ; { } ")) {
    if (body.token(at) == "__global__") return true;
  }
  return false;
}

void take_mention(Family& family, const Body& body, std::size_t at, Reach reach) {
  const Code code = body.code();
  const std::string& before = body.token(at - 1);
  if (before == "." || (before == ">" && body.token(at - 2) == "-") || is_declaration(body, at)) return;
  Site site{.body = &body, .place = at, .template_arguments = {}, .block = {}, .shared = std::nullopt, .reach = reach};
  std::size_t next = at + 1;
  if (body.token(next) == "<" && !has_run(body, next, "<") && closing_of(code, next) < code.size()) {
    const std::size_t close = closing_of(code, next);
    site.template_arguments = items_of(body.code({next + 1, close}));
    next = close + 1;
  }
  if (body.token(next) == "(") return;  // a host function of that name: a kernel cannot be called so
  std::vector<Code> configuration;
  if (has_run(body, next, "<")) {
    std::size_t end = next + 3;
    while (end < code.size() && code[end] != ";" && !(has_run(body, end, ">") && body.token(end + 3) == "(")) ++end;
    if (has_run(body, end, ">")) configuration = items_of(body.code({next + 3, end}));
  } else if (const std::size_t call = body.opening_around(at);
             before == "(" && body.token(call - 1) == "hipLaunchKernelGGL") {
    configuration = items_of(body.code({std::min(next + 1, body.closing(call)), body.closing(call)}));
    configuration.resize(std::min<std::size_t>(configuration.size(), 4));
  }
  const bool is_understood =
      configuration.size() >= 2 && configuration.size() <= 4 && reach != Reach::fixed &&
      body.is_compiled_with(
          {at, static_cast<std::size_t>(configuration.back().data() - code.data()) + configuration.back().size()}, at);
  if (!is_understood) {
    family.has_other_uses = family.has_other_uses || !only_asks_about(body, at);
    return;
  }
  site.block = configuration[1];
  if (configuration.size() > 2) site.shared = configuration[2];
  family.sites.push_back(std::move(site));
}

/// As a demangler writes it; empty for all but the built-in types.
std::string built_in_type(const std::string& type) {
  static const std::map<std::string, std::string> other_names{
      {"unsigned", "unsigned int"}, {"uint32_t", "unsigned int"},    {"int32_t", "int"},
      {"int64_t", "long"},          {"size_t", "unsigned long"},     {"uint64_t", "unsigned long"},
      {"half", "__half"},           {"nv_bfloat16", "__nv_bfloat16"}};
  if (other_names.contains(type)) return other_names.at(type);
  const Strings plain{"float", "double", "int",  "unsigned int", "long",         "unsigned long",
                      "char",  "short",  "bool", "__half",       "__nv_bfloat16"};
  return std::ranges::count(plain, type) > 0 ? type : "";
}

MetricValue number_in_name(const std::string& argument) {
  if (argument == "true" || argument == "false") return argument == "true" ? 1 : 0;
  return to_integer(std::string_view(argument).substr(argument.rfind(')') + 1));
}

/// The template arguments of a site, each as a demangler writes it; empty for one that is not known.
Strings known_arguments(const Site& site, Constants& constants) {
  const Names names = constants.names_at(*site.body, site.place, {});
  Strings known;
  for (const Code written : site.template_arguments) {
    const std::string spelt = join({written.begin(), written.end()}, " ");
    const MetricValue value = evaluate_number(written, names);
    known.push_back(value ? std::to_string(*value) : built_in_type(written.size() == 1 ? names.type(spelt) : spelt));
  }
  return known;
}

std::string plain_argument(const std::string& argument) {
  const MetricValue number = number_in_name(argument);
  return number ? std::to_string(*number) : argument;
}

/// Nothing if the site launches another instance.
std::optional<Reading> read_site(const Site& site, const Strings& known, const KernelName& instance,
                                 Constants& constants) {
  if (known.size() > instance.arguments.size()) return std::nullopt;
  Reading reading;
  std::map<std::string, Extent> bound;
  for (std::size_t at = 0; at < known.size(); ++at) {
    const bool is_true = instance.arguments[at] == "true" && to_integer(known[at]) > 1;
    if (!known[at].empty() && known[at] != plain_argument(instance.arguments[at]) && !is_true) return std::nullopt;
    const MetricValue own = number_in_name(instance.arguments[at]);
    if (!own || !known[at].empty() || site.template_arguments[at].size() != 1) continue;
    const auto entry = bound.emplace(site.template_arguments[at].front(), Extent{.sizes = {*own, 1, 1}}).first;
    if (entry->second.sizes[0] != *own) return std::nullopt;
  }
  const Names names = constants.names_at(*site.body, site.place, bound);
  const std::optional<Extent> block = evaluate(site.block, names);
  if (!block || std::ranges::max(block->sizes) > largest_block || std::ranges::min(block->sizes) < 1) return reading;
  reading.shape = {.threads = block->sizes[0] * block->sizes[1] * block->sizes[2],
                   .dynamic_shared_bytes = site.shared ? evaluate_number(*site.shared, names) : 0};
  return reading;
}

/// A site that may or may not launch an instance counts only where that makes no difference.
std::vector<LaunchShape> shapes_of(const std::set<LaunchShape>& sure, const std::set<LaunchShape>& possible) {
  std::set<std::int64_t> sure_sizes;
  std::set<std::int64_t> sizes;
  for (const LaunchShape& shape : sure) sure_sizes.insert(shape.threads);
  for (const LaunchShape& shape : possible) sizes.insert(shape.threads);
  if (possible.size() == 1 || possible == sure) return {possible.begin(), possible.end()};
  if (sizes.size() > 1 && sizes != sure_sizes) return {};
  std::vector<LaunchShape> shapes;
  for (const std::int64_t threads : sizes) shapes.push_back({.threads = threads, .dynamic_shared_bytes = std::nullopt});
  return shapes;
}

/// Finds the instances that a site may launch, without a look at all the others.
class InstanceIndex {
 public:
  explicit InstanceIndex(const Family& family) {
    for (const auto& [symbol, name] : family.instances) {
      all_.push_back(symbol);
      for (std::size_t at = 0; at < name.arguments.size(); ++at)
        by_argument_[{at, plain_argument(name.arguments[at])}].push_back(symbol);
    }
  }

  const Strings& candidates(const Strings& known_arguments) const {
    const Strings* fewest = &all_;
    for (std::size_t at = 0; at < known_arguments.size(); ++at) {
      const auto found = by_argument_.find({at, known_arguments[at]});
      if (found != by_argument_.end() && found->second.size() < fewest->size()) fewest = &found->second;
    }
    return *fewest;
  }

 private:
  Strings all_;
  std::map<std::pair<std::size_t, std::string>, Strings> by_argument_;
};

void add_shapes(const Family& family, bool is_whole, Constants& constants, std::map<std::string, InSource>& found) {
  constexpr std::size_t most_readings = 200'000;
  // An overload that is only declared here may be the one that a site launches.
  const bool has_foreign_overload =
      family.declared_forms.size() > family.definitions.size() && !family.definitions.empty();
  const InstanceIndex index(family);
  std::size_t reading_count = 0;
  std::map<std::string, std::set<LaunchShape>> sure;
  std::map<std::string, std::set<LaunchShape>> possible;
  std::set<std::string> unknown;
  for (const Site& site : family.sites) {
    std::map<std::string, Reading> readings;
    std::set<std::string> signatures;
    const Strings known = known_arguments(site, constants);
    for (const std::string& symbol : index.candidates(known)) {
      if (++reading_count > most_readings) return;
      const KernelName& name = family.instances.at(symbol);
      const std::optional<Reading> reading = read_site(site, known, name, constants);
      if (!reading) continue;
      readings[symbol] = *reading;
      signatures.insert(name.signature);
    }
    for (const auto& [symbol, reading] : readings) {
      std::int64_t& largest = found[symbol].largest_block_seen;
      largest = std::max(largest, reading.shape.value_or(LaunchShape{}).threads);
      // Of several overloads, it may never launch this one. An instance of a template is there because it is used.
      const bool is_an_overload = signatures.size() > 1 && family.instances.at(symbol).arguments.empty();
      if (!reading.shape || is_an_overload) {
        unknown.insert(symbol);
        continue;
      }
      possible[symbol].insert(*reading.shape);
      if (site.reach == Reach::possible && signatures.size() == 1) sure[symbol].insert(*reading.shape);
    }
  }
  if (!is_whole || family.has_other_uses || has_foreign_overload) return;
  for (const auto& [symbol, shapes] : possible) {
    if (!unknown.contains(symbol)) found[symbol].sites = shapes_of(sure[symbol], shapes);
  }
}

void take_definition(Family& family, const Body& body, std::size_t at, Place place) {
  const Code code = body.code();
  const auto open = static_cast<std::size_t>(std::ranges::find(code.subspan(at), "(") - code.begin());
  if (open == code.size() || closing_of(code, open) == code.size()) return;
  Strings form;
  std::ranges::copy_if(
      body.code({open, closing_of(code, open)}), std::back_inserter(form),
      [](const std::string& token) { return is_among_words(token, " , * int long short char float double "); });
  family.declared_forms.insert(std::move(form));
  if (code.back() != "}") return;
  place.parameters = items_of(body.code({open + 1, closing_of(code, open)})).size();
  for (const std::string& token : body.code({open + 1, closing_of(code, open)})) place.parameter_words.insert(token);
  family.definitions.push_back(std::move(place));
  const Strings dynamic_shared{"extern", "__shared__"};
  family.has_dynamic_shared = family.has_dynamic_shared || !std::ranges::search(code, dynamic_shared).empty();
  // Then the block is the one that it names, whatever a launch says.
  if (std::ranges::count(code.first(at), "__block_size__") > 0) family.has_other_uses = true;
}

/// Among overloads, by the number of parameters and then by the words of their types.
const Place& likeliest_of(const std::vector<Place>& definitions, const KernelName& name) {
  const std::size_t count =
      name.parameters.size() < 2 ? 0 : split_list(name.parameters.substr(1, name.parameters.size() - 2)).size();
  const Strings words = split(name.parameters, "(), *&:<>");
  return *std::ranges::max_element(definitions, {}, [&](const Place& place) {
    return std::pair(place.parameters == count, std::ranges::count_if(words, [&](const std::string& word) {
                       return place.parameter_words.contains(word);
                     }));
  });
}

void take_body(std::map<std::string, Family>& families, const Body& body, const Outlined& definition,
               const Place& place, Constants& constants) {
  std::vector<Reach> reach;
  for (std::size_t at = 0; at < body.code().size(); ++at) {
    const auto family = families.find(body.token(at));
    if (family == families.end()) continue;
    if (is_declaration(body, at) && (family->first == definition.name || body.opening_around(at) == body.code().size()))
      take_definition(family->second, body, at, place);
    if (reach.empty()) reach = reach_in(body, constants);
    take_mention(family->second, body, at, reach[at]);
  }
}

}  // namespace

std::map<std::string, InSource> read_sources(const UnitSources& unit, const Kernels& kernels) {
  std::map<std::string, Family> families;
  std::set<std::string, std::less<>> words;
  for (const Kernel& kernel : kernels) {
    KernelName name = parse_name(kernel.symbol);
    if (name.is_positioned_by_line) continue;
    words.insert(name.leaf);
    families[name.leaf].instances.emplace(kernel.symbol, name);
  }
  const Preprocessor preprocessor(unit);
  Constants constants(unit, preprocessor);
  words.merge(preprocessor.macros_leading_to(words));
  bool is_whole = true;
  for (const auto& [path, file] : unit.files) {
    for (const Outlined& definition : file->definitions()) {
      const auto tokens =
          std::span(file->tokens()).subspan(definition.range.begin, definition.range.end - definition.range.begin);
      const auto mention = std::ranges::find_if(tokens, [&](const Token& token) { return words.contains(token.text); });
      if (mention == tokens.end()) continue;
      const Body& body = constants.body_of(*file, definition);
      const auto own_name = std::ranges::find(tokens, definition.name, &Token::text);
      take_body(
          families, body, definition,
          {.file = path, .line = static_cast<std::int64_t>((own_name != tokens.end() ? own_name : mention)->line)},
          constants);
      const bool launches = std::search_n(body.code().begin(), body.code().end(), 3, "<") != body.code().end();
      is_whole = is_whole && body.expanded().is_whole && !(launches && preprocessor.repeated().contains(file.get()));
    }
  }

  std::map<std::string, InSource> found;
  for (const auto& [leaf, family] : families) {
    add_shapes(family, is_whole, constants, found);
    for (const auto& [symbol, name] : family.instances) {
      if (family.definitions.empty()) continue;
      const Place& place = likeliest_of(family.definitions, name);
      InSource& own = found[symbol];
      own.file = place.file;
      own.line = place.line;
      own.has_dynamic_shared = family.has_dynamic_shared;
    }
  }
  return found;
}

}  // namespace regblame::analysis
