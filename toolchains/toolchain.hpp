#pragma once
// A family of compilers. All that regblame knows of one is behind this interface; registry.cpp lists them.

#include "model/directories.hpp"
#include "model/target.hpp"
#include "system/process.hpp"
#include "toolchains/command.hpp"

namespace regblame::toolchains {

struct Traits {
  std::string name;  ///< as recipes store it
  const Target* target = nullptr;
  Strings usual_programs;               ///< for messages
  Strings variables{};                  ///< that shape a compile, and are stored with it
  Strings flag_variables{};             ///< that parse() reads: what they hold is among a command's flags
  std::string cmake_variable{};         ///< from which CMake takes this compiler
  bool reports_without_kernels = true;  ///< if so, a compile that prints no report was not measured
  bool has_metrics_in_output = false;   ///< they are read from what it writes, and it takes no report flags
  bool writes_assembly = false;
};

struct Call {
  std::string program;  ///< absolute
  Strings arguments;
};

/// How a toolchain asks things of programs. The daemon has the launcher run them.
struct Machine {
  std::function<std::optional<std::string>(const std::string& word)> find_program;
  /// For a question whose answer depends on the program alone, and is remembered.
  std::function<system::Outcome(const Strings& command)> ask_once;
  /// For a question about one command. Not set where that would cost too much.
  std::function<system::Outcome(const Strings& command)> ask{};
};

/// What a wrapper such as mpicxx makes of a command.
struct Unwrapped {
  Call call;
  bool has_exact_flags = true;
  Strings unusable_flags{};  ///< report flags that it would not hand on
};

enum class Goal {
  object,
  device_code,  ///< as cheaply as the metrics can be had; a toolchain may make an object all the same
  header_list,  ///< on standard output
  assembly,     ///< with line information, for Target::read_assembly(); only where the traits have it
  device_link,
};

/// A run of the compiler that regblame starts itself. It writes only to the paths that are given here.
struct Step {
  Goal goal = Goal::object;
  Strings flags{};
  Strings sources{};
  Strings objects{};
  std::string output{};
  std::string depfile{};
  std::string work_directory{};   ///< for side products, such as Fortran modules
  std::string usual_directory{};  ///< in which the user's command ran, if this runs in another
  bool with_report = false;
  bool is_for_one_architecture = false;
  bool with_lines = false;  ///< leave in `work_directory` what kept_assembly() reads
};

/// Where a compile's files are looked for.
struct Search {
  std::string directory;  ///< in which it runs
  Directories directories;
  bool has_build_products = true;  ///< false in a scratch checkout
  Strings likely_sources{};        ///< there, the files that the unit is known to have read
  /// Those with which another source was last compiled, if that is known.
  std::function<std::optional<Strings>(const std::string& source)> flags_of{};
};

struct SourceInputs {
  std::string source;                ///< the user's file, where the compiler was given a preprocessed copy
  Strings files{};                   ///< absolute; empty if they could not be learnt
  Strings flags{};                   ///< that went into that copy
  Strings prerequisites{};           ///< sources to compile first, in this order
  Strings flags_of_prerequisites{};  ///< that this compile does not have
  std::string generated_copy{};      ///< what the compiler was given, where `source` is a template for another tool
  bool is_prerequisite = false;      ///< other sources may need this one compiled first
};

/// A unit in a scratch checkout, for Toolchain::assembly().
struct Workbench {
  std::function<system::Outcome(const Strings& ending)>
      compile;  ///< with the unit's flags, then these, then its source
  std::function<std::optional<fs::path>(const std::string& tool)> find_tool;
  fs::path directory;
};

/// A unit that is compiled up to its last stage, which can then be run again and again.
struct Assembly {
  Strings symbols;
  std::function<Strings(const std::string& symbol, std::int64_t cap, bool has_bounds)> command_with_cap;
};

/// A tiny program for "doctor --compiler". Its kernel is in the last source, and its size is in the first file.
struct Sample {
  std::vector<std::pair<std::string, std::string>> files;
  Strings sources;
  Strings flags;
  Strings link_flags;  ///< with these too its code is relocatable, and with these its objects are linked
  std::string kernel;  ///< a part of its name
};

class Toolchain {
 public:
  explicit Toolchain(Traits traits) : traits_(std::move(traits)) {}
  Toolchain(const Toolchain&) = delete;
  Toolchain& operator=(const Toolchain&) = delete;
  virtual ~Toolchain() = default;

  const Traits& traits() const { return traits_; }
  const Target& target() const { return *traits_.target; }

  // Recognising a command.

  /// Whether a program of that name is surely one of this family.
  virtual bool owns(std::string_view program_name) const = 0;
  /// "nvcc 13.0.88" from the output of --version; nothing for another compiler's.
  virtual std::optional<std::string> version_in(std::string_view output) const = 0;
  /// For a program of another name whose version is this family's.
  virtual Unwrapped unwrap(const Call& call, const Machine&) const { return {.call = call}; }
  /// Whether a command for another family's program is this one's, because it asks for this one's language.
  virtual bool takes_over(const Toolchain& /*owner*/, const Strings& /*arguments*/, const CommandContext&) const {
    return false;
  }
  /// `arguments` follow the compiler's name. Throws if options files include each other without end.
  virtual CompileCommand parse(const Strings& arguments, const CommandContext& context) const = 0;
  /// The directory of the toolkit that a compiler belongs to; empty for a script that stands somewhere else.
  virtual std::string toolkit_of(const std::string& compiler) const = 0;

  // Recording it.

  /// The words that make the compiler print its metrics, and nothing else. Empty if it takes none.
  virtual Strings report_flags(const CompileCommand& command, const std::string& compiler,
                               const Machine& machine) const = 0;
  /// Of a command that has run, from what it `printed` or from its `output` file.
  virtual Report read_report(std::string_view printed, const std::string& /*output*/,
                             const CompileCommand& command) const {
    return target().parse_report(printed, has_separate_functions(command));
  }
  virtual std::string without_report(std::string_view output, const CompileCommand& command) const {
    return target().without_report(output, command.shown);
  }
  /// Whether -MD on that command would list all that its device code reads, and do nothing else.
  virtual bool can_list_inputs(const CompileCommand&) const { return false; }
  /// For a compiler that cannot be asked: the inputs as the text of the source names them.
  virtual std::optional<SourceInputs> read_inputs(const CompileCommand&, const std::string& /*source*/,
                                                  const Search&) const {
    return std::nullopt;
  }
  /// Of a file that this family writes, what stays the same when it is made again. Nothing for any other file.
  virtual std::optional<std::string> lasting_content(std::string_view /*path*/, std::string_view /*text*/) const {
    return std::nullopt;
  }

  // Running it again.

  virtual Strings arguments_for(const Step& step) const = 0;
  /// The flags for one architecture alone; unchanged where that would give other code.
  virtual Strings for_architecture(const Strings& flags, const std::string& arch) const = 0;
  /// Whether a flag adds to an earlier one of its name, and does not take its place.
  virtual bool adds_up(std::string_view /*flag*/) const { return false; }
  /// What such a step left. Empty if the compiler cannot keep it without making other code.
  virtual std::string kept_assembly(const fs::path& /*work_directory*/) const { return {}; }
  /// It must change no metric.
  virtual std::string line_info_flag() const = 0;
  /// The ways to cap a kernel's registers, the usual one first, and last the one that assembly() uses. There may be
  /// none.
  virtual Strings cap_flags(std::int64_t cap, bool has_bounds) const = 0;
  /// Why flags that the user typed may not do what they seem to, for a kernel with launch bounds.
  virtual std::optional<std::string> remark_on_bounds(const std::string& /*typed*/) const { return std::nullopt; }
  /// Nothing if each cap takes a whole compile.
  virtual std::optional<Assembly> assembly(const Workbench&) const { return std::nullopt; }
  virtual Sample sample_for(std::string_view version) const = 0;

  // The meaning of recorded flags. Each is asked about every family's, and answers for its own.

  virtual std::optional<std::string_view> canonical_option(std::string_view /*name*/) const { return std::nullopt; }
  /// Whether a flag only chooses architectures.
  virtual bool is_architecture_flag(std::string_view /*flag*/) const { return false; }
  virtual bool is_for_other_architecture(const std::string& /*flag*/, const std::string& /*arch*/) const {
    return false;
  }
  virtual bool is_debug_flag(std::string_view flag) const = 0;

 private:
  Traits traits_;
};

/// All the flags that shape one source of a command, as its measurement has them.
Strings flags_of_unit(const CompileCommand& command, const SourceInputs& inputs);

/// What recorded flags ask of a compile of that source.
CompileCommand meaning_of(const Toolchain& toolchain, Strings flags, const std::string& source);

}  // namespace regblame::toolchains
