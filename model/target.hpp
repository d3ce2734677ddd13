#pragma once
// A vendor's GPUs: their architectures, reports, binaries and kernel names. targets/ has the implementations.

#include <functional>
#include <span>

#include "model/explanation.hpp"
#include "model/kernel_code.hpp"
#include "model/occupancy.hpp"
#include "model/report.hpp"
#include "model/vocabulary.hpp"

namespace regblame::inline model {

/// A kernel that a compiler made of a loop or a region.
struct LoopSymbol {
  std::string function;  ///< the symbol of the one that holds it
  std::string kind;      ///< "loop", "reduction of loop", "target region"
  std::int64_t line = 0;
};

/// A program of the vendor's that some command needs.
struct Tool {
  std::string name;
  std::string without_it;
  std::string remedy;
};

struct ToolOutput {
  std::string out;
  std::string err;
};

/// Runs a tool with those arguments, and a file that holds `input`. Nothing if it is not installed.
using ToolRunner =
    std::function<std::optional<ToolOutput>(const std::string& tool, const Strings& arguments, std::string_view input)>;

/// What stands around a kernel's metrics in a log.
struct LogContext {
  std::string command;  ///< the last one above it
  Strings remarks{};    ///< on the fields that are not shown, and on metrics that differ from the log's
};

/// What a log or a binary holds.
struct Inspection {
  Kernels kernels;  ///< in a log's order. There `in_source.line` is the log's line, and a symbol may be empty
  std::size_t device_functions = 0;
  bool mixed = false;                             ///< lines of parallel jobs are
  std::map<std::int64_t, LogContext> contexts{};  ///< by that line
  std::vector<std::int64_t> unused_lines{};       ///< they look like metrics
  Strings remarks{};                              ///< on what belongs to no kernel
};

/// A file that a disassembly names.
struct NamedFile {
  std::string name;
  std::optional<std::string> text;  ///< nothing for the toolkit's and the system's
};
using UserFile = std::function<std::optional<std::string>(const std::string& path)>;
using FileNamer = std::function<NamedFile(const std::string& path)>;

class Target {
 public:
  Target() = default;
  Target(const Target&) = delete;
  Target& operator=(const Target&) = delete;
  virtual ~Target() = default;

  /// By its architecture or, where a log named none, by its metrics.
  virtual bool owns(const Kernel& kernel) const = 0;
  virtual const Vocabulary& vocabulary() const = 0;
  /// The most that a thread can have; nothing where that is not known.
  virtual MetricValue most_registers(std::string_view arch) const = 0;
  /// A sentence on each of its metrics but the registers, where that says anything.
  virtual Strings read_out(const Kernel& kernel) const = 0;

  /// Nothing if what was typed is none of this vendor's short forms.
  virtual std::optional<std::string> canonical_arch(std::string_view typed) const = 0;
  /// For a message: those whose occupancy is known.
  virtual std::string known_architectures() const = 0;
  /// These three answer as those of analysis/occupancy.hpp, and know no other vendor's architecture.
  virtual std::optional<Occupancy> occupancy(const Kernel& kernel, std::int64_t threads) const = 0;
  virtual std::vector<OccupancyThreshold> occupancy_thresholds(const Kernel& kernel, std::int64_t threads) const = 0;
  virtual std::optional<std::int64_t> threads_per_sm(std::string_view arch) const = 0;

  /// What holds a kernel of any block size to so many registers, with which so many blocks or waves are resident.
  virtual std::string cap_annotation(std::int64_t registers, std::int64_t resident) const = 0;

  /// Without a prefix that changes with the checkout.
  virtual std::string_view plain_symbol(std::string_view symbol) const = 0;
  /// A namespace that changes with the checkout, the toolkit or the list of architectures.
  virtual bool is_unstable_scope(std::string_view name) const = 0;
  virtual std::optional<LoopSymbol> loop_in(std::string_view symbol) const = 0;

  /// `separate_functions`: the code is relocatable or built for debugging, so a function's metrics say nothing about
  /// its caller's.
  virtual Report parse_report(std::string_view text, bool separate_functions) const = 0;
  /// The output without the lines that only our flags caused. Every other byte stays.
  virtual std::string without_report(std::string_view output, ShownReports shown) const = 0;
  /// The lines that parse_report() has a use for.
  virtual std::string report_in(std::string_view output) const = 0;
  /// Each line of a report holds one of these.
  virtual Strings report_words() const = 0;
  /// Every kernel of a report, with a link's metrics in the place of its compile's.
  virtual Kernels final_kernels(const Report& report) const = 0;
  /// The kernel as it will run. `compile` may be null; `functions` are those that it may call.
  virtual Kernel linked_kernel(const Kernel& link, const Kernel* compile, const std::string& arch,
                               const std::vector<DeviceFunction>& functions) const = 0;
  /// Whether a link failed only because a function needs more registers than its caller may have.
  virtual bool is_over_cap(const std::string& /*link_error*/) const { return false; }
  /// Plain words for a compiler's note on a kernel, where it needs some.
  virtual std::optional<std::string> meaning_of_note(const std::string& note) const = 0;

  /// Adds what only an object or a program says, such as launch bounds.
  virtual void read_binary(Kernels& kernels, std::string_view binary) const = 0;
  /// Whether an object has device code that waits for a device link.
  virtual bool holds_unlinked_code(std::string_view object) const = 0;
  /// Of a log, a dump or a binary. Where it finds no kernel it may throw, with `name`, to say why.
  virtual Inspection inspect(std::string_view bytes, const std::string& name, const ToolRunner& run) const = 0;
  /// For kernels of one architecture, in a binary that has line information.
  virtual std::vector<Explanation> explain(const Kernels& kernels, std::string_view binary, const ToolRunner& run,
                                           const FileNamer& name_file) const = 0;
  /// Each kernel of a compiler's assembly. `user_file` gives the name for a path, or nothing if it is not the user's.
  virtual std::vector<KernelCode> read_assembly(std::string_view text, const UserFile& user_file) const = 0;

  virtual std::vector<Tool> tools() const = 0;
};

/// A glob that names no features, as "gfx90a" does, also matches "gfx90a:xnack-".
bool arch_matches(const std::string& glob, const std::string& arch);

}  // namespace regblame::model
