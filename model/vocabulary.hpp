#pragma once
// What a vendor calls its metrics, and what its occupancy counts.

#include <map>

#include "model/kernel.hpp"

namespace regblame::inline model {

struct Vocabulary {
  struct Term {
    std::string title;
    std::string unit;
  };

  std::string resident;  ///< what occupancy counts: "block"
  std::string holder;    ///< and what holds them: "SM"
  std::string warp;
  std::string block_holder;  ///< what a block's shared memory lies in
  std::string shared_memory;
  std::string registers_heading;  ///< as the vendor's tools print it
  Metric spills;
  std::vector<Metric> own_metrics;  ///< those that not every target has
  std::map<Metric, Term> terms{};   ///< where they differ from the table's
};

}  // namespace regblame::model
