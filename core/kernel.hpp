#pragma once
// A kernel's figures for one architecture.

#include "core/figures.hpp"

namespace regblame::core {

/// Relocatable code gets its true registers, stack and shared memory only at the device link.
enum class Stage { final, before_link };

/// How far figures can be trusted to be those of the state that they are shown for.
enum class Basis {
  measured,
  assumed,   ///< the same inputs were compiled under other build files, whose flags may differ
  replayed,  ///< made by backfill, with the flags of that day
};

struct Kernel {
  std::string symbol;
  std::string arch;  ///< empty if the report named none
  std::vector<Figure> figures = std::vector<Figure>(figure_table().size());
  Strings notes;
  Stage stage = Stage::final;

  // Filled in from the measurement that holds the kernel.
  std::string source;
  std::string variant;  ///< the output, where one source is built in several ways
  std::string toolchain;
  Basis basis = Basis::measured;
  bool debug = false;
  bool link_failed = false;

  /// Of a stored figure; value_of() also knows the sums.
  Figure& operator[](FigureId id) { return figures.at(static_cast<std::size_t>(id)); }
  const Figure& operator[](FigureId id) const { return at(id); }
  const Figure& at(FigureId id) const { return figures.at(static_cast<std::size_t>(id)); }

  bool operator==(const Kernel&) const = default;
};

using Kernels = std::vector<Kernel>;

Figure value_of(const Kernel& kernel, FigureId id);

/// Whether a figure that is compared is known to differ.
bool figures_differ(const Kernel& one, const Kernel& other);

/// The figures that identify, as one key.
std::string figures_key(const Kernel& kernel);

std::string_view name_of(Stage stage);
std::string_view name_of(Basis basis);

}  // namespace regblame::core
