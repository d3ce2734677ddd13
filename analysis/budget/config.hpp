#pragma once
// regblame.toml.

#include <map>
#include <stdexcept>

#include "analysis/identity/pairing.hpp"

namespace regblame::analysis {

inline constexpr const char* config_name = "regblame.toml";
inline constexpr std::size_t largest_config = std::size_t{4} << 20;

enum class Level { error, warn, off };
std::string_view name_of(Level level);

/// What a rule can set: a ceiling on a metric, or a floor that follows from occupancy.
struct Limit {
  enum class Kind { ceiling, min_blocks_per_sm, min_occupancy, threads, min_waves_per_simd };
  Kind kind = Kind::ceiling;
  Metric metric{};  ///< of a ceiling

  bool is_floor() const { return kind != Kind::ceiling; }
  bool is_on_spills() const {
    return !is_floor() && (metric == metric::spill_bytes || metric == metric::spilled_registers);
  }
  bool is_on_resident() const { return kind == Kind::min_blocks_per_sm || kind == Kind::min_waves_per_simd; }
  auto operator<=>(const Limit&) const = default;
};

namespace limits {
inline constexpr Limit registers{.metric = metric::registers};
inline constexpr Limit spill_bytes{.metric = metric::spill_bytes};
inline constexpr Limit stack_bytes{.metric = metric::stack_bytes};
inline constexpr Limit shared_bytes{.metric = metric::shared_bytes};
inline constexpr Limit min_blocks_per_sm{.kind = Limit::Kind::min_blocks_per_sm};
inline constexpr Limit min_waves_per_simd{.kind = Limit::Kind::min_waves_per_simd};
inline constexpr Limit min_occupancy{.kind = Limit::Kind::min_occupancy};
inline constexpr Limit threads{.kind = Limit::Kind::threads};
}  // namespace limits

std::vector<Limit> all_limits();
std::string_view name_of(Limit limit);
/// The floor on what its vendor's occupancy counts.
Limit resident_floor(const Kernel& kernel);

/// `keys`, and the name of every limit.
Strings with_limit_keys(Strings keys);

struct Setting {
  double value = 0;
  std::string where;  ///< "regblame.toml:7", or a variable's name
};

struct Rule {
  std::string kernel;
  std::string source;
  std::string arch;
  std::map<Limit, Setting> limits;
  MetricValue dynamic_shared_bytes;  ///< a fact of its launches, and no limit
  std::optional<Level> level;
  std::optional<bool> strict;  ///< fail also in -G builds, and over allowances made with another toolkit
  std::string where;
};

/// [base]: what a pull request may cost.
struct BasePolicy {
  Level spills = Level::error;
  Level occupancy = Level::error;
  Level launch = Level::error;
  Level stack = Level::warn;
  double occupancy_tolerance = 0;  ///< the share of the base's occupancy that may be lost
  Strings sources{};               ///< globs; empty: all
  std::string where{};             ///< of `sources`
};

struct Config {
  std::vector<Rule> rules;
  BasePolicy base;
  std::vector<PairRule> pairs;
  Strings build_files;
  bool notify = false;
  std::optional<Level> level;  ///< in the place of every rule's
};

/// Whether a rule depends on how a kernel is launched.
bool has_occupancy_rule(const Config& config);

/// A mistake in a file or a variable.
class FileError : public std::runtime_error {
 public:
  FileError(std::string where, const std::string& what) : std::runtime_error(what), where_(std::move(where)) {}
  /// "regblame.toml:7"
  const std::string& where() const { return where_; }

 private:
  std::string where_;
};

/// Throws FileError.
Config parse_config(std::string_view text);

/// Nothing for an empty value. Throws on a wrong one.
std::optional<Level> parse_level_variable(const std::string& value);

/// Adds REGBLAME_MAX_REGISTERS as a last rule for every kernel, and REGBLAME_BUDGET. Throws on a wrong value.
Config with_variables(Config config, const std::string& max_registers, const std::string& level);

}  // namespace regblame::analysis
