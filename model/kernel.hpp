#pragma once
// A kernel's metrics for one architecture.

#include "model/digest.hpp"
#include "model/metrics.hpp"

namespace regblame::inline model {

/// Relocatable code gets its true registers, stack and shared memory only at the device link.
enum class Stage { final, before_link };

/// How far metrics can be trusted to be those of the revision that they are shown for.
enum class Basis {
  measured,
  assumed,   ///< the same inputs were compiled under other build files, whose flags may differ
  replayed,  ///< made by backfill, with the flags of that day
};

struct LaunchShape {
  std::int64_t threads = 0;
  MetricValue dynamic_shared_bytes;

  auto operator<=>(const LaunchShape&) const = default;
};

/// What its unit's own source says of a kernel.
struct InSource {
  std::string file;  ///< of its definition; empty if that was not found
  std::int64_t line = 0;
  std::vector<LaunchShape> sites;  ///< empty unless every launch was worked out
  bool has_dynamic_shared = false;
  std::int64_t largest_block_seen = 0;  ///< at those launches that were worked out, even if others were not

  bool operator==(const InSource&) const = default;
};

/// A kernel's launches of one shape.
struct Launch {
  std::int64_t threads = 0;
  std::int64_t dynamic_shared_bytes = 0;
  std::int64_t count = 0;
  std::int64_t nanoseconds = 0;  ///< of all together
  std::int64_t deviation = 0;    ///< the standard deviation of one's nanoseconds

  bool operator==(const Launch&) const = default;
};

/// What runs on a GPU have shown of a kernel.
struct InRun {
  std::vector<Launch> launches;
  std::string gpu;
  std::int64_t all_nanoseconds = 0;  ///< of every kernel in those runs
  bool is_of_this_compile = false;   ///< and not of another version of the kernel

  bool operator==(const InRun&) const = default;
};

struct Kernel {
  std::string symbol;
  std::string arch;  ///< empty if the report named none
  std::vector<MetricValue> metrics = std::vector<MetricValue>(metric_table().size());
  Strings notes;
  Stage stage = Stage::final;

  // Filled in from the measurement that holds the kernel.
  std::string source;
  std::string variant;  ///< the output, where one source is built in several ways
  std::string toolchain;
  Basis basis = Basis::measured;
  bool debug = false;
  bool link_failed = false;
  Digest measurement;  ///< its identity

  // Filled in by the questions that need them. They are never stored with the metrics.
  InSource in_source;
  InRun in_run;

  /// Of a stored metric; value_of() also knows the sums.
  MetricValue& operator[](Metric id) { return metrics.at(static_cast<std::size_t>(id)); }
  const MetricValue& operator[](Metric id) const { return at(id); }
  const MetricValue& at(Metric id) const { return metrics.at(static_cast<std::size_t>(id)); }

  bool operator==(const Kernel&) const = default;
};

using Kernels = std::vector<Kernel>;

MetricValue value_of(const Kernel& kernel, Metric id);

/// Whether a metric that is compared is known to differ.
bool metrics_differ(const Kernel& one, const Kernel& other);

/// The metrics that identify, as one key.
std::string metrics_key(const Kernel& kernel);

/// Of the GPU's time in the runs that had it, from 0 to 1; nothing if none did.
std::optional<double> share_of_time(const Kernel& kernel);

/// All of them as one, whatever their shapes. It has the shape of the first.
Launch total_of(const std::vector<Launch>& launches);

/// Tells its unit from all others of one revision.
std::string unit_key_of(const Kernel& kernel);
/// Tells a kernel from all others of one revision.
Strings key_of(const Kernel& kernel);

std::string_view name_of(Stage stage);
std::string_view name_of(Basis basis);

}  // namespace regblame::model
