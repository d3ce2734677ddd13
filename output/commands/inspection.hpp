#pragma once
// What inspect found, in each format.

#include "analysis/launch/block_size.hpp"
#include "model/target.hpp"
#include "output/format/format.hpp"

namespace regblame::output {

struct InspectionView {
  Format format = Format::text;
  analysis::StatedLaunch launch;
  bool explains = false;
  bool is_grouped = true;
};

void print_inspection(const Inspection& found, const InspectionView& view);

}  // namespace regblame::output
