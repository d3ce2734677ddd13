#include "analysis/budget/lock.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <sstream>

#include "analysis/budget/toml_table.hpp"
#include "analysis/names/name.hpp"

namespace regblame::analysis {
namespace {

/// Version 2 adds "against_base", and version 3 "base". Each is written only where it is needed.
constexpr std::int64_t lock_version = 3;
constexpr std::int64_t largest_metric = std::int64_t{1} << 42;

std::string text_line(std::string_view key, const std::string& value) {
  if (value.empty()) return {};
  std::ostringstream line;
  line << key << " = " << toml::toml_formatter(toml::value(value), toml::format_flags::allow_unicode_strings) << '\n';
  return line.str();
}

std::int64_t version_for(const std::vector<Allowance>& allowances) {
  if (std::ranges::any_of(allowances, [](const Allowance& allowance) { return !allowance.base.empty(); })) return 3;
  return std::ranges::any_of(allowances, &Allowance::against_base) ? 2 : 1;
}

}  // namespace

std::vector<Allowance> allowances_added(std::vector<Allowance> allowances, const std::vector<Allowance>& of_base) {
  std::set<std::tuple<Strings, std::string, Limit, double>> old;
  for (const Allowance& allowance : of_base) {
    for (const auto& [limit, setting] : allowance.allowed)
      old.emplace(key_of(allowance.kernel), allowance.base, limit, setting.value);
  }
  for (Allowance& allowance : allowances) {
    std::erase_if(allowance.allowed, [&](const auto& entry) {
      return old.contains({key_of(allowance.kernel), allowance.base, entry.first, entry.second.value});
    });
  }
  return allowances;
}

Kernel as_in_lock(const Kernel& kernel) {
  Kernel kept;
  kept.symbol = parse_name(kernel.symbol).signature;
  kept.source = kernel.source;
  kept.variant = kernel.variant;
  kept.arch = kernel.arch;
  kept.toolchain = kernel.toolchain;
  for (const Metric id : metrics_with_short_names()) kept[id] = kernel[id];
  return kept;
}

std::vector<Allowance> parse_lock(std::string_view text) {
  const toml::table document = parse_toml(text, lock_name);
  if (document["version"].value_or(lock_version) > lock_version) {
    throw FileError(std::string(lock_name) + ":1", "it was written by a newer regblame; upgrade to read it");
  }
  const TomlTable top(document, lock_name, {"version", "allow"});
  top.integer("version", 1, lock_version);
  std::vector<Allowance> allowances;
  const std::vector<Metric> seen_metrics = metrics_with_short_names();
  Strings seen_keys;
  for (const Metric id : seen_metrics) seen_keys.push_back(spec_of(id).short_name);
  const Strings keys =
      with_limit_keys({"kernel", "source", "output", "arch", "toolchain", "seen", "against_base", "base"});
  for (const TomlTable& table : top.tables("allow", keys)) {
    Allowance& allowance = allowances.emplace_back();
    allowance.against_base = table.boolean("against_base").value_or(false);
    allowance.base = table.text("base").value_or("");
    Kernel& kernel = allowance.kernel;
    kernel.symbol = table.required_text("kernel");
    kernel.source = table.text("source").value_or("");
    kernel.variant = table.text("output").value_or("");
    kernel.arch = table.text("arch").value_or("");
    kernel.toolchain = table.text("toolchain").value_or("");
    for (const TomlTable& seen : table.tables("seen", seen_keys)) {
      for (const Metric id : seen_metrics)
        kernel[id] = seen.integer(spec_of(id).short_name, -largest_metric, largest_metric);
    }
    for (const Limit limit : all_limits()) {
      const std::string key(name_of(limit));
      if (const auto value = table.number(key)) allowance.allowed[limit] = {*value, table.where(key)};
    }
  }
  return allowances;
}

std::string format_lock(const std::vector<Allowance>& allowances) {
  std::set<std::string> blocks;
  for (const Allowance& allowance : allowances) {
    const Kernel& kernel = allowance.kernel;
    std::string block = "\n[[allow]]\n" + text_line("source", kernel.source) + text_line("kernel", kernel.symbol) +
                        text_line("arch", kernel.arch) + text_line("output", kernel.variant) +
                        text_line("toolchain", kernel.toolchain);
    for (const auto& [limit, setting] : allowance.allowed)
      block += fmt::format("{} = {}\n", name_of(limit), setting.value);
    if (allowance.against_base) block += "against_base = true\n";
    block += text_line("base", allowance.base);
    Strings seen;
    for (const Metric id : metrics_with_short_names()) {
      if (const MetricValue& value = kernel[id]) seen.push_back(fmt::format("{} = {}", spec_of(id).short_name, *value));
    }
    blocks.insert(block + "seen = { " + join(seen, ", ") + " }\n");
  }
  std::string text = fmt::format(
      "# Written by 'regblame accept'. These kernels may stay over their budget, but not grow.\n"
      "# After a merge conflict, keep either side and run it again.\nversion = {}\n",
      version_for(allowances));
  for (const std::string& block : blocks) text += block;
  return text;
}

}  // namespace regblame::analysis
