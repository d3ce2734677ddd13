#include "analysis/budget/config.hpp"

#include <fmt/core.h>

#include <algorithm>
#include "analysis/budget/toml_table.hpp"
#include "analysis/vocabulary.hpp"
#include "model/target.hpp"
#include "targets/registry.hpp"

namespace regblame::analysis {
namespace {

constexpr std::int64_t largest_limit = std::int64_t{1} << 40;

std::optional<Level> level_named(std::string_view text) {
  const std::string name = lowercase(trim(text));
  if (name == "warning") return Level::warn;
  for (const Level level : {Level::error, Level::warn, Level::off}) {
    if (name == name_of(level)) return level;
  }
  return std::nullopt;
}

std::optional<Level> read_level(const TomlTable& table, const std::string& key) {
  const std::optional<std::string> text = table.text(key);
  if (!text) return std::nullopt;
  const std::optional<Level> level = level_named(*text);
  if (!level) table.fail(key, R"("error", "warn" or "off")");
  return level;
}

std::optional<double> read_share(const TomlTable& table, const std::string& key) {
  const std::optional<double> share = table.number(key);
  if (share && (*share < 0 || *share > 1)) table.fail(key, "from 0 to 1; for 50% write 0.5");
  return share;
}

BasePolicy read_base_policy(const TomlTable& table) {
  BasePolicy policy;
  policy.spills = read_level(table, "spills").value_or(policy.spills);
  policy.occupancy = read_level(table, "occupancy").value_or(policy.occupancy);
  policy.launch = read_level(table, "launch").value_or(policy.launch);
  policy.stack = read_level(table, "stack").value_or(policy.stack);
  policy.occupancy_tolerance = read_share(table, "occupancy_tolerance").value_or(0);
  policy.sources = table.texts("sources");
  policy.where = table.where("sources");
  return policy;
}

Rule read_rule(const TomlTable& table) {
  Rule rule;
  rule.where = table.where();
  rule.kernel = table.text("kernel").value_or("");
  rule.source = table.text("source").value_or("");
  rule.arch = targets::canonical_arch(table.text("arch").value_or(""));
  rule.strict = table.boolean("strict");
  rule.dynamic_shared_bytes = table.integer("dynamic_shared_bytes", 0, largest_limit);
  for (const Limit limit : all_limits()) {
    if (limit == limits::min_occupancy) continue;
    const std::string key(name_of(limit));
    const auto value = limit == limits::threads ? table.integer(key, 1, 1024) : table.integer(key, 0, largest_limit);
    if (value) rule.limits[limit] = {static_cast<double>(*value), table.where(key)};
  }
  if (const auto share = read_share(table, "min_occupancy"))
    rule.limits[limits::min_occupancy] = {*share, table.where("min_occupancy")};
  rule.level = read_level(table, "level");
  return rule;
}

}  // namespace

std::string_view name_of(Level level) {
  constexpr std::string_view names[] = {"error", "warn", "off"};
  return names[static_cast<std::size_t>(level)];
}

std::vector<Limit> all_limits() {
  std::vector<Limit> all;
  for (const Metric metric : main_metrics()) all.push_back({.metric = metric});
  all.insert(all.end(),
             {limits::min_blocks_per_sm, limits::min_waves_per_simd, limits::min_occupancy, limits::threads});
  return all;
}

std::string_view name_of(Limit limit) {
  constexpr std::string_view floors[] = {"", "min_blocks_per_sm", "min_occupancy", "threads", "min_waves_per_simd"};
  return limit.is_floor() ? floors[static_cast<std::size_t>(limit.kind)] : name_of(limit.metric);
}

Limit resident_floor(const Kernel& kernel) {
  const bool counts_waves = "min_" + occupancy_key(kernel) == name_of(limits::min_waves_per_simd);
  return counts_waves ? limits::min_waves_per_simd : limits::min_blocks_per_sm;
}

Strings with_limit_keys(Strings keys) {
  for (const Limit limit : all_limits()) keys.emplace_back(name_of(limit));
  return keys;
}

bool has_occupancy_rule(const Config& config) {
  return std::ranges::any_of(config.rules, [](const Rule& rule) {
    return std::ranges::any_of(rule.limits, [](const auto& entry) { return entry.first.is_floor(); });
  });
}

Config parse_config(std::string_view text) {
  const toml::table document = parse_toml(text, config_name);
  const TomlTable top(document, config_name, {"budget", "base", "pair", "build_files", "notify"});
  Config config;
  config.build_files = top.texts("build_files");
  config.notify = top.boolean("notify").value_or(false);
  for (const TomlTable& table :
       top.tables("budget", with_limit_keys({"kernel", "source", "arch", "level", "strict", "dynamic_shared_bytes"}))) {
    config.rules.push_back(read_rule(table));
  }
  const std::vector<TomlTable> policies =
      top.tables("base", {"spills", "occupancy", "launch", "stack", "occupancy_tolerance", "sources"});
  if (policies.size() > 1) top.fail("base", "given once, as [base]");
  if (!policies.empty()) config.base = read_base_policy(policies.front());
  for (const TomlTable& table : top.tables("pair", {"before", "after", "same"})) {
    config.pairs.push_back(
        {table.required_text("before"), table.required_text("after"), table.boolean("same").value_or(true)});
  }
  return config;
}

std::optional<Level> parse_level_variable(const std::string& value) {
  const auto level = level_named(value);
  if (!level && !trim(value).empty())
    throw FileError("regblame", fmt::format("REGBLAME_BUDGET is '{}'; use error, warn or off", printable(value)));
  return level;
}

Config with_variables(Config config, const std::string& max_registers, const std::string& level) {
  config.level = parse_level_variable(level);
  if (trim(max_registers).empty()) return config;
  const auto most = to_integer(trim(max_registers));
  if (!most || *most < 0 || *most > largest_limit) {
    throw FileError("regblame",
                    fmt::format("REGBLAME_MAX_REGISTERS is '{}'; it must be a whole number", printable(max_registers)));
  }
  Rule& rule = config.rules.emplace_back();
  rule.where = "REGBLAME_MAX_REGISTERS";
  rule.limits[limits::registers] = {static_cast<double>(*most), rule.where};
  return config;
}

}  // namespace regblame::analysis
