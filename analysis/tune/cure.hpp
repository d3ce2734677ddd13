#pragma once
// An edit that keeps a kernel's meaning and may change its registers, and how it is written into the source.

#include <optional>

#include "analysis/source/reduction.hpp"
#include "model/explanation.hpp"

namespace regblame::analysis {

struct Unroll {
  SourceLine loop;
  std::int64_t count = 1;

  bool operator==(const Unroll&) const = default;
};

struct Cure {
  /// Before the kernel's name, in the place of its launch bounds or its cap. An empty one only removes those.
  std::optional<std::string> annotation{};
  std::vector<Unroll> unrolls{};
  std::string flag{};  ///< for the kernel's whole file

  bool operator==(const Cure&) const = default;
};

/// "__launch_bounds__(256, 6) and #pragma unroll 1 at a.cu:12"
std::string text_of(const Cure& cure);

struct TextEdit {
  std::string file;
  std::size_t begin = 0;
  std::size_t end = 0;
  std::string text;
};

/// Where a kernel's annotation is, or would be.
struct KernelHead {
  TextEdit place;       ///< its text is the annotation that is there
  std::string threads;  ///< the first argument of its launch bounds, as it is written
  bool is_static = false;
};

/// Nothing for a kernel that has no definition of its own in `texts`, as with a lambda, or whose bounds are in a macro.
std::optional<KernelHead> head_of(const Kernel& kernel, const SourceTexts& texts);

/// Nothing if it cannot be written into these texts.
std::optional<std::vector<TextEdit>> edits_for(const Cure& cure, const Kernel& kernel, const SourceTexts& texts);

/// The files that change. Of edits that overlap, only the first is made.
SourceTexts with_edits(const SourceTexts& texts, std::vector<TextEdit> edits);

}  // namespace regblame::analysis
