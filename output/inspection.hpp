#pragma once
// What inspect found, in each format.

#include "core/launch/block_size.hpp"
#include "core/target.hpp"
#include "output/format.hpp"

namespace regblame::output {

struct InspectionView {
  Format format = Format::text;
  core::StatedLaunch launch;
  bool explains = false;
  bool is_grouped = true;
};

void print_inspection(const core::Inspection& found, const InspectionView& view);

}  // namespace regblame::output
