#pragma once
// Holds kernels to the rules of regblame.toml and the allowances of regblame.lock.

#include "analysis/budget/allowances.hpp"
#include "analysis/launch/block_size.hpp"
#include "analysis/occupancy.hpp"

namespace regblame::analysis {

/// Why a violation is only a warning.
enum class Leniency {
  none,
  guessed_block_size,
  debug_build,
  allowance_of_other_toolchain,
  base_of_other_toolchain,
  unmeasured_origin,  ///< the kernel may have come from a file that is not measured in the base
  unsure_metrics,
};

struct Violation {
  Kernel kernel;
  Limit limit;
  double value = 0;  ///< for `threads`, the largest block that can launch
  double bound = 0;
  Level level = Level::error;
  std::string where{};
  BlockSize block;
  bool over_allowance = false;
  Leniency leniency = Leniency::none;
  std::string other_toolchain{};          ///< of the allowance or the base
  std::optional<Kernel> before{};         ///< as the base has it
  std::optional<BlockSize> base_block{};  ///< set if the base is launched with another size
  bool against_base = false;
  bool is_new = false;  ///< the revision that it was compared with has no such kernel
};

/// A limit whose metric is not known.
struct Undecided {
  Kernel kernel;
  Limit limit;
  std::string where;
};

struct Judgement {
  std::vector<Violation> violations;  ///< worst first
  std::vector<Violation> accepted;    ///< over a rule, but within an allowance
  std::vector<Undecided> undecided;
  std::vector<const Rule*> idle_rules;  ///< those that matched no kernel

  bool fails() const;
};

/// `given` is from the command line. A limit must hold at each of a kernel's block sizes.
Judgement judge(const Kernels& kernels, const Budget& budget, const StatedLaunch& given = {});

/// The same, for kernels whose launches are not known yet. Those take reading the sources, so `add_launches` is called
/// only if a rule depends on them, or a violation is to be worded.
Judgement judge(Kernels& kernels, const Budget& budget, const StatedLaunch& given,
                const std::function<void(Kernels&)>& add_launches);

/// As block_sizes_of(), with what the rules say.
std::vector<BlockSize> block_sizes_for(const Kernel& kernel, const Config& config, const StatedLaunch& given);
/// Those that a verdict may rest on. A run of another version of the kernel is not among them.
std::vector<BlockSize> judged_block_sizes(Kernel kernel, const Config& config, const StatedLaunch& given);

/// What regblame.toml says of a violation.
struct Severity {
  Level level = Level::error;
  bool strict = false;
};

/// Of a loss against the base. The last matching rule that sets `strict` gives that, and the last that sets a level and
/// no limit gives the level. A rule that names a source which was turned off, or its kernel, turns it on again.
Severity severity_against_base(const Kernel& kernel, const Config& config);

/// Decides between error and warning, for a budget and a base alike. The caller has set the violation's leniency where
/// its block size or the toolchain gives one.
void decide_level(Violation& violation, Severity severity, const Config& config);

/// Whether a rule with no limit turns that source off, and no later one names it again.
bool is_turned_off(const std::string& source, const Config& config);

/// Whether the allowance has that limit, and the kernel is within it.
bool allowance_covers(const Allowance& allowance, const Kernel& kernel, Limit limit, const BlockSize& block);

/// The limit that the rules set for a kernel.
std::optional<Setting> limit_for(const Kernel& kernel, const Config& config, Limit limit);

}  // namespace regblame::analysis
