#pragma once
// What explain says of one kernel.

#include "analysis/occupancy.hpp"
#include "analysis/why/reason.hpp"
#include "model/explanation.hpp"
#include "output/format/json.hpp"

namespace regblame::output {

struct KernelAccount {
  Explanation now;
  Strings notes{};
  std::optional<Kernel> before{};
  std::vector<Rise> rises{};
  analysis::Why why{};
};

Strings notes_on(const Explanation& entry, const analysis::BlockSize& block);

/// `base` is the commit that `before` is from, as it was typed.
void print_account(const KernelAccount& account, const std::string& base);
Json json_of_account(const KernelAccount& account, const analysis::BlockSize& block);

}  // namespace regblame::output
