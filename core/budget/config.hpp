#pragma once
// regblame.toml.

#include <map>
#include <stdexcept>

#include "core/identity/pairing.hpp"

namespace regblame::core {

inline constexpr const char* config_name = "regblame.toml";
inline constexpr std::size_t largest_config = std::size_t{4} << 20;

enum class Level { error, warn, off };
std::string_view name_of(Level level);

/// What a rule can set. The first four are the metrics, in their order.
enum class Limit { registers, spill_bytes, stack_bytes, shared_bytes, min_blocks_per_sm, min_occupancy, threads };
inline constexpr Limit all_limits[] = {Limit::registers,    Limit::spill_bytes,       Limit::stack_bytes,
                                       Limit::shared_bytes, Limit::min_blocks_per_sm, Limit::min_occupancy,
                                       Limit::threads};
std::string_view name_of(Limit limit);

struct Setting {
  double value = 0;
  std::string where;  ///< "regblame.toml:7", or a variable's name
};

struct Rule {
  std::string kernel;
  std::string source;
  std::string arch;
  std::map<Limit, Setting> limits;
  std::optional<Level> level;
  std::optional<bool> strict;  ///< fail also in -G builds, and over allowances made with another toolkit
  std::string where;
};

struct Config {
  std::vector<Rule> rules;
  std::vector<PairRule> pairs;
  Strings build_files;
  std::optional<Level> level;  ///< in the place of every rule's
};

/// A mistake in a file, with the place in front, as a compiler would say it: "regblame.toml:7: error: ...".
class FileError : public std::runtime_error {
 public:
  FileError(std::string_view where, std::string_view what)
      : std::runtime_error(std::string(where) + ": error: " + std::string(what)) {}
};

/// Throws FileError.
Config parse_config(std::string_view text);

/// Nothing for an empty value. Throws on a wrong one.
std::optional<Level> parse_level_variable(const std::string& value);

/// Adds REGBLAME_MAX_REGISTERS as a last rule for every kernel, and REGBLAME_BUDGET. Throws on a wrong value.
Config with_variables(Config config, const std::string& max_registers, const std::string& level);

}  // namespace regblame::core
