#pragma once
// What explain says of one kernel.

#include "core/explanation.hpp"
#include "core/occupancy.hpp"
#include "output/json.hpp"

namespace regblame::output {

using core::Explanation;

struct KernelAccount {
  Explanation now;
  core::Strings notes{};
  std::optional<core::Kernel> before{};
  std::vector<core::Rise> rises{};
};

core::Strings notes_on(const Explanation& entry, const core::BlockSize& block);

/// `base` is the commit that `before` is from, as it was typed.
void print_account(const KernelAccount& account, const std::string& base);
Json json_of_account(const KernelAccount& account, const core::BlockSize& block);

}  // namespace regblame::output
