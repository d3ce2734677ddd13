#pragma once
// The phrases that several commands use. They come back unpainted.

#include <map>
#include <set>
#include "analysis/history/answers.hpp"
#include "analysis/occupancy.hpp"
#include "analysis/vocabulary.hpp"
#include "output/format/table.hpp"

namespace regblame::output {

/// The first few, and how many more there are.
std::string some_of(const Strings& items, std::string_view separator, std::size_t most);

std::string name_of(const Kernel& kernel);
/// Short enough to head a line.
std::string brief_name(const Kernel& kernel);

/// The same for kernels that are shown together: each keeps what tells it from the others.
class BriefNames {
 public:
  BriefNames();
  explicit BriefNames(std::size_t width) : width_(width) {}
  void add(const Kernel& kernel);
  std::string of(const Kernel& kernel);

 private:
  std::size_t width_;
  std::map<std::string, std::set<std::string>> overloads_;
  std::map<std::string, std::string> shown_;  ///< by readable name; empty until the first is asked for
};

/// "; the nearest names are ...", or nothing if there is no choice.
std::string nearest_names(const std::string& typed, Strings choices);

std::string short_id(const std::string& commit);
/// A short id, or "the working tree".
std::string revision_name(const std::string& commit);
/// 3f9c2e1 "Index large grids"
std::string title_of(const Commit& commit);

/// "?" where it is unknown.
std::string value_or_mark(const MetricValue& value);

/// "32 -> 40" in the tone of its direction, or "32" alone.
Cell change_cell(const Kernel* before, const Kernel* after, Metric metric);

/// The columns for change_cell(), in the order of metrics_of().
void add_metric_columns(std::vector<Column>& columns, const Kernel& kernel);
/// "blocks/SM"
std::string occupancy_title(const Kernel& kernel);
/// "4 blocks per SM", or with a change "8 -> 4 blocks per SM".
std::string resident_text(const Kernel& kernel, std::int64_t count, MetricValue before = std::nullopt);

/// "before link", "assumed", "replayed", or nothing.
std::string caveat_of(const Kernel& kernel);
/// What those caveats mean, for such as are among `kernels`.
Strings caveat_legend(const Kernels& kernels);

/// One line for each thing that differs: "source: a.cu", "flags: +-G".
Strings cause_lines(const analysis::Cause& cause);

/// "renamed from blur_v1", or nothing if the name is the same.
std::string former_name(const Kernel& before, const Kernel& after, std::optional<analysis::Match> match);

/// "advect<float, 4>  sm_80  registers 32 -> 40, no spills"
std::string headline_of(const analysis::Finding& finding, const std::string& name);

/// Who did it: the commit, or those that could have.
Strings attribution_lines(const analysis::Attribution& attribution);

/// "blur  sm_80  is new, with 40 registers and no spills", and who added it.
void print_new_kernel(const analysis::NewKernel& added, const std::string& name, Format format);

/// One line for all. `lister` is the option that shows each.
void print_unmeasured(const std::vector<Unknown>& units, const std::string& where, Format format,
                      std::string_view lister = "--json");

/// A line of prose, for text and Markdown; CSV has no place for one, so there it goes to standard error.
void print_remark(const std::string& text, Format format, Tone tone = Tone::plain);

}  // namespace regblame::output
