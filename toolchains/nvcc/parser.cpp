// Reads an nvcc command line to learn from it. The command itself is passed on as it came.

#include <algorithm>
#include <functional>
#include <stdexcept>

#include "toolchains/nvcc/options.hpp"
#include "toolchains/nvcc/toolchain.hpp"

namespace regblame::toolchains::nvcc {
namespace {

bool is_diagnostic_option(std::string_view option) {
  return (option.starts_with("-W") && !option.starts_with("-Wp,")) || option.starts_with("--W") || option == "-w" ||
         contains(option, "diagnostics") || option.starts_with("--diag") || option == "--display_error_number" ||
         option.starts_with("-warn-") || option.starts_with("--warn");
}

class NvccParser {
 public:
  explicit NvccParser(const CommandContext& context) : context_(context) {}

  /// With options files read, and each item of a list as an option of its own.
  void read(const Strings& words, int depth) {
    for (const Option& option : options_in(words, nvcc_options(), Style::nvidia)) {
      const OptionRow* const row = option.row;
      if (row == nullptr) {
        if (!option.value.starts_with('-') || !is_diagnostic_option(option.value)) options_.push_back(option);
      } else if (row->name == "-optf") {
        read_options_files(option.value, depth);
      } else if (row->name == "-x") {
        language_ = option.value;
      } else if (row->use == Use::include_directory || row->use == Use::library_directory ||
                 row->use == Use::path_flag) {
        for (std::string& path : paths_in(option.value)) options_.push_back({row, std::move(path)});
      } else if (row->use == Use::library) {
        for (std::string& name : split(option.value, ",")) options_.push_back({row, std::move(name)});
      } else {
        options_.push_back(option);
      }
    }
  }

  CompileCommand finish() {
    const OptionReader reader{.table = nvcc_options(),
                              .style = Style::nvidia,
                              .take_special = std::bind_front(&NvccParser::take_special, this),
                              .take_source = std::bind_front(&NvccParser::take_source, this)};
    take_options(command_, options_, reader, context_);
    if (command_.link_time_optimised) command_.relocatable = true;
    if (command_.relocatable) command_.flags.emplace_back("-rdc=true");
    if (resource_usage_) {
      command_.shown.of_link =
          command_.shown.of_link || command_.relocatable || command_.product == Product::device_link;
      command_.shown.of_compile = command_.shown.of_compile || !command_.relocatable;
    }
    const auto is_virtual = [](const std::string& flag) {
      return chooses_architectures(flag) && contains(flag, "compute_");
    };
    command_.makes_only_ptx = command_.architectures.empty() && command_.output_suffix != ".ptx" &&
                              !command_.link_time_optimised && std::ranges::any_of(command_.flags, is_virtual);
    command_.reports_in_order = !is_threaded_;
    return std::move(command_);
  }

 private:
  Strings paths_in(const std::string& list) const {
    Strings paths = split(replace_all(list, "\"", ""), ",");
    for (std::string& path : paths) path = context_.resolve(path);
    return paths;
  }

  void add_flag(const OptionRow& option, const std::string& value) {
    command_.flags.push_back(std::string(option.name) + (option.attach == Attach::separate ? "=" : "") + value);
  }

  void take_source(const std::string& input) {
    const std::string_view suffix = extension(input);
    if (suffix == ".cubin" || suffix == ".fatbin") {
      command_.objects.push_back(context_.resolve(input));
    } else if (language_ == "cu" || (language_.empty() && (suffix == ".cu" || suffix == ".ptx"))) {
      command_.sources.push_back(context_.resolve(input));
    } else {
      ++command_.host_sources;
    }
  }

  void take_special(const OptionRow& option, const std::string& value) {
    if (option.name.starts_with("-X")) {
      take_tool_options(option, value);
    } else if (option.attach == Attach::none) {
      take_switch(option);
    } else {
      take_value(option, value);
    }
  }

  void read_options_files(const std::string& list, int depth) {
    constexpr int deepest = 15;
    constexpr int most_files = 1000;
    for (const std::string& file : paths_in(list)) {
      if (depth == deepest || ++files_read_ > most_files)
        throw std::runtime_error("options files include each other without end");
      read(split_words(context_.read_file(file), false), depth + 1);
    }
  }

  void take_tool_options(const OptionRow& option, const std::string& value) {
    // A value with quotes or escapes in it cannot be taken apart and put together again.
    const Strings pieces = value.find_first_of("\"'\\") == std::string::npos && !contains(value, "-Wp,")
                               ? split(value, ", ")
                               : Strings{value};
    Strings kept;
    bool after_diagnostic = false;
    for (const std::string& piece : pieces) {
      const bool verbose = piece == "-v" || piece == "--verbose";
      if (verbose && option.name == "-Xptxas") command_.shown.of_compile = true;
      if (verbose && option.name == "-Xnvlink") command_.shown.of_link = true;
      after_diagnostic = is_diagnostic_option(piece) || (after_diagnostic && !piece.starts_with('-'));
      if (!verbose && !after_diagnostic) kept.push_back(piece);
    }
    if (!kept.empty()) add_flag(option, join(kept, ","));
  }

  void take_switch(const OptionRow& option) {
    const std::string_view name = option.name;
    if (name == "-dc" || name == "-lib") command_.product = Product::object;
    if (name == "-dlink") command_.product = Product::device_link;
    if ((name == "-cubin" || name == "-fatbin" || name == "-ptx") && command_.product != Product::device_link) {
      command_.product = Product::device_code;
    }
    if (name == "-cubin" || name == "-fatbin" || name == "-ptx")
      command_.output_suffix = "." + std::string(name.substr(1));
    if (name == "-lib") command_.output_suffix = ".a";
    if (name == "-dc" || name == "-r") command_.relocatable = true;
    if (name == "-run") command_.runs_program = true;
    if (name == "-res-usage") resource_usage_ = true;
    if (name == "-G") command_.debug = true;
    if (name == "-dlto" || name == "-lto") command_.link_time_optimised = true;
    if (name == "-G" || name == "-dlto" || name == "-lto") add_flag(option, "");
  }

  void take_value(const OptionRow& option, const std::string& value) {
    const std::string_view name = option.name;
    if (name == "-odir") command_.output_directory = context_.resolve(value);
    if (name == "-t") is_threaded_ = value != "1";
    if (name == "-rdc") command_.relocatable = value == "true";
    if (name == "-ccbin") add_flag(option, value.starts_with('.') ? context_.resolve(value) : value);
    if (name == "-include") {
      // A bare name is looked for on the include path.
      for (const std::string& file : split(value, ","))
        add_flag(option, contains(file, "/") && (file[0] == '/' || file[0] == '.') ? context_.resolve(file) : file);
    }
    if (name == "-iquote" || name == "-idirafter")
      command_.flags.push_back("-Xcompiler=" + std::string(name) + "," + context_.resolve(value));
    if (name == "-arch" || name == "-code" || name == "-gencode") take_architectures(option, value);
  }

  void take_architectures(const OptionRow& option, const std::string& value) {
    add_flag(option, value);
    for (const std::string& word : split(value, ",=[]\"\\")) {
      if (word.starts_with("lto_")) command_.link_time_optimised = true;
      if (word.starts_with("sm_") && std::ranges::count(command_.architectures, word) == 0)
        command_.architectures.push_back(word);
    }
  }

  const CommandContext& context_;
  CompileCommand command_;
  std::vector<Option> options_;
  std::string language_;
  int files_read_ = 0;
  bool is_threaded_ = false;
  bool resource_usage_ = false;
};

}  // namespace

bool chooses_architectures(std::string_view flag) {
  return flag.starts_with("-gencode=") || flag.starts_with("-arch=") || flag.starts_with("-code=");
}

CompileCommand parse_nvcc(const Strings& arguments, const CommandContext& context) {
  NvccParser parser(context);
  parser.read(split_words(context.variable("NVCC_PREPEND_FLAGS"), false), 0);
  parser.read(arguments, 0);
  parser.read(split_words(context.variable("NVCC_APPEND_FLAGS"), false), 0);
  return parser.finish();
}

}  // namespace regblame::toolchains::nvcc
