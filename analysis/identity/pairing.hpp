#pragma once
// Which kernel of an older revision became which kernel of a newer one.

#include <functional>
#include <span>

#include "model/kernel.hpp"

namespace regblame::analysis {

/// How a pair was made.
enum class Match { symbol, parameters, template_arguments, moved, renamed, position, forced };
std::string_view name_of(Match match);

struct KernelPair {
  std::size_t before = 0;
  std::size_t after = 0;
  Match match = Match::symbol;
};

/// What regblame.toml says of two kernels, by globs of their names.
struct PairRule {
  std::string before;
  std::string after;
  bool same = true;
};

struct PairingHints {
  std::vector<PairRule> rules{};
  /// From 0 to 1: how alike the source text of two kernels is, by their unqualified names. Nothing if it is not to be
  /// had.
  std::function<std::optional<double>(const std::string& before, const std::string& after)> source_likeness{};
};

struct Pairing {
  std::vector<KernelPair> pairs;
  // Kernels whose partners, if they have any, were too many to look through. They are neither new nor gone.
  std::vector<std::size_t> undecided_before;
  std::vector<std::size_t> undecided_after;
};

inline constexpr const char* too_many_to_pair =
    "too many kernels changed their names at once to tell which is which; add [[pair]] rules to regblame.toml";

/// Pairs the kernels of two snapshots, strongest evidence first. A kernel is paired at most once, and only within its
/// architecture; where two candidates are equally likely, neither is taken.
Pairing pairing_of(std::span<const Kernel> before, std::span<const Kernel> after, const PairingHints& hints = {});

/// The pairs alone.
std::vector<KernelPair> pair_kernels(std::span<const Kernel> before, std::span<const Kernel> after,
                                     const PairingHints& hints = {});

}  // namespace regblame::analysis
