#include "targets/nvidia/ptxas.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <unordered_map>
#include <utility>

#include "targets/nvidia/pastes/paste_repair.hpp"
#include "targets/nvidia/report_line.hpp"

namespace regblame::targets::nvidia {
namespace {

/// Refuses metrics so large that sums of them could overflow.
MetricValue plausible(std::string_view digits) {
  constexpr std::int64_t largest = std::int64_t{1} << 40;
  const MetricValue value = to_integer(digits);
  if (!value || *value >= largest || *value <= -largest) return std::nullopt;
  return value;
}

/// The items of "Used 4 registers, 8+16 bytes smem, 0 stack", as (what, how many).
std::vector<std::pair<std::string, MetricValue>> items_of(std::string_view text, bool sum_parts) {
  std::vector<std::pair<std::string, MetricValue>> items;
  for (const std::string& item : split(text.substr(0, text.find('(')), ",")) {
    Strings words = split(item, " ");
    std::erase_if(words, [](const std::string& word) { return word == "Used" || word == "used" || word == "bytes"; });
    if (words.size() < 2) continue;
    const Strings parts = split(words[0], "+");
    MetricValue value = parts.empty() ? std::nullopt : plausible(parts[0]);
    if (parts.size() > 1) {
      const MetricValue second = plausible(parts[1]);
      value = sum_parts && value && second ? MetricValue(*value + *second) : std::nullopt;
    }
    items.emplace_back(words[1] == "spill" && words.size() > 2 ? words[2] : words[1], value);
  }
  return items;
}

void read_used(Kernel& kernel, std::string_view text) {
  if (!is_cut_off(text)) kernel[metric::shared_bytes] = kernel[metric::local_bytes] = 0;  // left out when they are 0
  // Whether CUDA 2's "232+224" is a sum is not established; it names no architecture.
  for (const auto& [what, value] : items_of(text, !kernel.arch.empty())) {
    if (what == "registers" || what == "register") kernel[metric::registers] = value;
    if (what == "barriers") kernel[metric::barriers] = value;
    if (what == "smem") kernel[metric::shared_bytes] = value;
    if (what == "lmem") kernel[metric::local_bytes] = value;
    if (what == "cumulative" || what == "stack") kernel[metric::stack_bytes] = value;
    if (what.starts_with("cmem[") && value)
      kernel[metric::constant_bytes] = kernel[metric::constant_bytes].value_or(0) + *value;
  }
}

void read_frame(Kernel& kernel, std::string_view text) {
  for (const auto& [what, value] : items_of(text, false)) {
    if (what == "stack") kernel[metric::stack_bytes] = kernel[metric::frame_bytes] = value;
    if (what == "stores") kernel[metric::spill_store_bytes] = value;
    if (what == "loads") kernel[metric::spill_load_bytes] = value;
  }
  kernel[metric::callee_spill_bytes] = 0;
}

void charge(Kernel& kernel, const DeviceFunction& function, std::string_view verb) {
  kernel[metric::callee_spill_bytes] = kernel[metric::callee_spill_bytes].value_or(0) + function.spill_bytes;
  kernel.notes.push_back(fmt::format("{} {}, which spills {} bytes", verb,
                                     readable_name(function.symbol.substr(0, function.symbol.rfind('$'))),
                                     function.spill_bytes));
}

/// Lines that name nobody answer the line that opened them. With two open at once, neither can be told.
template <class Subject>
class Awaiting {
 public:
  void open(Subject subject) {
    confused_ = confused_ || count_ > 0;
    subject_ = std::move(subject);
    ++count_;
  }
  std::optional<Subject> close() {
    if (count_ == 0) return std::nullopt;
    const bool known = !confused_;
    if (--count_ == 0) confused_ = false;
    return known ? std::optional(subject_) : std::nullopt;
  }
  bool empty() const { return count_ == 0; }

 private:
  Subject subject_{};
  std::size_t count_ = 0;
  bool confused_ = false;
};

class ReportParser {
 public:
  explicit ReportParser(bool separate_functions) : separate_functions_(separate_functions) {}

  /// Only an excerpt's lines have numbers.
  void set_line(std::int64_t number) { line_ = number; }
  const std::map<std::int64_t, std::int64_t>& owners() const { return owners_; }

  void read(const ReportLine& line) {
    if (line.kind == LineKind::link_error && report_.link_error.empty()) report_.link_error = line.text;
    if (line.kind == LineKind::other || line.kind == LineKind::link_error) return;
    Job& job = jobs_[line.job];
    if (line.kind == LineKind::note) {
      read_note(job, line.text);
    } else if (line.from_nvlink) {
      read_nvlink(job, line);
    } else {
      read_ptxas(job, line);
    }
    job.previous = line.kind;
  }

  /// Before CUDA 3 a cubin was text, with lines such as "reg = 23".
  void read_old_cubin(std::string_view line) {
    const Strings words = split(line, " ");
    if (words.size() < 3 || words[words.size() - 2] != "=") {
      if (line.ends_with("code {") || line.ends_with('}')) in_old_cubin_ = line.ends_with('{');
      if (line.ends_with("code {")) old_kernel_.reset();
      return;
    }
    const std::string& key = words[words.size() - 3];
    if (in_old_cubin_ && key == "name") {
      old_kernel_ = report_.compiled.size();
      new_kernel(report_.compiled).symbol = words.back();
    }
    for (const auto& [name, id] : {std::pair("reg", metric::registers), std::pair("smem", metric::shared_bytes),
                                   std::pair("lmem", metric::local_bytes), std::pair("bar", metric::barriers)}) {
      if (key != name || !plausible(words.back())) continue;
      const bool is_taken = !old_kernel_ || report_.compiled[*old_kernel_][id];
      if (!is_excerpt() && (is_taken || !in_old_cubin_)) return;
      if (is_taken) {
        old_kernel_ = report_.compiled.size();
        new_kernel(report_.compiled);
      }
      noting_line(report_.compiled[*old_kernel_])[id] = plausible(words.back());
    }
  }

  Report finish() {
    for (auto& [name, job] : jobs_) list_strays(job);
    for (Kernel& kernel : report_.compiled) {
      charge_callees(kernel, report_.functions);
      add_notes(kernel);
    }
    for (Kernel& kernel : report_.linked) add_notes(kernel);
    return std::move(report_);
  }

 private:
  struct Job {
    Awaiting<std::size_t> entry;
    Awaiting<std::size_t> link;
    Awaiting<std::string> properties;
    std::unordered_map<std::string, std::size_t> unfinished;
    std::optional<std::size_t> last_kernel;
    std::optional<Kernel> last_function;
    Kernels strays;  ///< in an excerpt, the blocks that no kernel or module stands above
    std::optional<std::size_t> nameless;
    bool has_context = false;
    std::size_t first_function = 0;
    Strings next_notes;
    Strings module_notes;
    LineKind previous = LineKind::other;
    bool separate = false;
  };

  bool is_excerpt() const { return line_ > 0; }

  Kernel& new_kernel(Kernels& kernels) {
    Kernel& kernel = kernels.emplace_back();
    kernel.in_source.line = line_;
    return kernel;
  }

  Kernel& noting_line(Kernel& kernel) {
    if (is_excerpt()) owners_[line_] = kernel.in_source.line;
    return kernel;
  }

  void list_strays(Job& job) {
    for (Kernel& stray : std::exchange(job.strays, {})) {
      stray.notes.emplace_back("the log does not say whether this is a kernel, or a function that one calls");
      report_.compiled.push_back(std::move(stray));
    }
  }

  /// With no "Function properties" above it, it is the open kernel's if there is one.
  void read_lone_frame(Job& job, std::string_view text) {
    if (!job.entry.empty() && !report_.mixed && job.unfinished.size() == 1) {
      read_frame(noting_line(report_.compiled[job.unfinished.extract(job.unfinished.begin()).mapped()]), text);
    } else if (job.entry.empty()) {
      job.nameless = report_.compiled.size();
      read_frame(noting_line(new_kernel(report_.compiled)), text);
    }
  }

  void read_ptxas(Job& job, const ReportLine& line) {
    switch (line.kind) {
      case LineKind::module:
        list_strays(job);
        job.has_context = true;
        report_.modules.push_back(report_.compiled.size());
        job.module_notes = std::exchange(job.next_notes, {});
        job.last_kernel.reset();
        job.first_function = report_.functions.size();
        job.separate = false;
        break;
      case LineKind::entry:
        if (const auto symbol = between(line.text, "'", "'"))
          begin_kernel(job, *symbol, between(line.text, "' for '", "'").value_or(""));
        break;
      case LineKind::properties:
        job.properties.open(
            replace_all(trim(line.text.substr(std::string_view("Function properties for").size())), "'", ""));
        break;
      case LineKind::frame:
        end_properties(job, line.text);
        break;
      case LineKind::used:
        end_kernel(job, line.text);
        break;
      case LineKind::failure:
        job.entry.close();
        break;
      default:
        break;
    }
  }

  void begin_kernel(Job& job, std::string_view symbol, std::string_view arch) {
    job.strays.clear();
    job.has_context = true;
    Kernel& kernel = new_kernel(report_.compiled);
    kernel.symbol = symbol;
    kernel.arch = arch;
    kernel.notes = job.module_notes;
    job.last_kernel = job.unfinished[kernel.symbol] = report_.compiled.size() - 1;
    job.entry.open(*job.last_kernel);
    for (; job.first_function < report_.functions.size(); ++job.first_function) {
      DeviceFunction& function = report_.functions[job.first_function];
      if (function.arch.empty()) function.arch = arch;
    }
  }

  void end_properties(Job& job, std::string_view text) {
    const bool awaited = !job.properties.empty();
    const auto symbol = job.properties.close();
    job.last_function.reset();
    job.nameless.reset();
    if (!awaited && is_excerpt()) return read_lone_frame(job, text);
    if (!symbol) {
      report_.mixed = report_.mixed || awaited;
      return;
    }
    if (auto entry = job.unfinished.extract(*symbol)) {
      read_frame(noting_line(report_.compiled[entry.mapped()]), text);
      return;
    }
    // A kernel's own block comes first. So the rest of this kernel was cut out, and what follows is another's.
    if (is_excerpt() && job.unfinished.size() == 1 && !job.entry.empty() && !report_.mixed) {
      job.entry.close();
      job.last_kernel.reset();
    }
    Kernel& block = job.last_function.emplace();
    block.symbol = *symbol;
    block.in_source.line = line_;
    read_frame(noting_line(block), text);
    if (is_excerpt() && !job.has_context) job.strays.push_back(block);
    job.separate = job.separate || separate_functions_ || !job.last_kernel;
    Kernel* const before = job.last_kernel ? &report_.compiled[*job.last_kernel] : nullptr;
    const DeviceFunction function{*symbol, before != nullptr ? before->arch : "",
                                  block[metric::frame_bytes].value_or(0),
                                  value_of(block, metric::spill_bytes).value_or(0)};
    if (function.spill_bytes <= 0) return;
    // In a whole program each kernel gets copies of its callees, and their blocks follow its own.
    if (job.separate || before == nullptr) {
      report_.functions.push_back(function);
    } else {
      charge(*before, function, "calls");
    }
  }

  void end_kernel(Job& job, std::string_view text) {
    // CUDA 4 put a kernel's block before its callees', and later ones just before this line. Those count barriers.
    const bool may_be_a_callees = job.strays.size() > 1 && !contains(text, "barriers");
    if (job.entry.empty() && job.last_function && job.previous == LineKind::frame && !may_be_a_callees) {
      // The log was cut or filtered, and the "Compiling entry function" line is gone.
      if (!report_.functions.empty() && report_.functions.back().symbol == job.last_function->symbol)
        report_.functions.pop_back();
      if (!job.strays.empty()) job.strays.pop_back();
      list_strays(job);
      read_used(noting_line(report_.compiled.emplace_back(*job.last_function)), text);
      return;
    }
    const bool awaited = !job.entry.empty();
    if (const auto index = job.entry.close()) {
      read_used(noting_line(report_.compiled[*index]), text);
      job.unfinished.erase(report_.compiled[*index].symbol);
    } else if (awaited) {
      report_.mixed = true;
    } else if (is_excerpt()) {
      const std::optional<std::size_t> above =
          job.previous == LineKind::frame ? std::exchange(job.nameless, {}) : std::nullopt;
      list_strays(job);
      read_used(noting_line(above ? report_.compiled[*above] : new_kernel(report_.compiled)), text);
    }
  }

  void read_nvlink(Job& job, const ReportLine& line) {
    if (const auto symbol = between(line.text, "'", "'"); symbol && line.kind == LineKind::properties) {
      job.link.open(report_.linked.size());
      Kernel& kernel = new_kernel(report_.linked);
      kernel.symbol = *symbol;
      kernel.arch = between(line.text, "(target: ", ")").value_or("");
    } else if (line.kind == LineKind::used && !job.link.empty()) {
      const auto index = job.link.close();
      if (index) read_used(noting_line(report_.linked[*index]), line.text);
      report_.mixed = report_.mixed || !index;
    } else if (line.kind == LineKind::used && is_excerpt()) {
      read_used(noting_line(new_kernel(report_.compiled)), line.text);
    }
  }

  void read_note(Job& job, const std::string& text) {
    constexpr std::size_t most_notes = 16;
    if (const auto symbol = between(text, "function '", "'")) {
      Strings& notes = named_notes_[std::string(*symbol)];
      const std::string note = replace_all(text, fmt::format(" '{}'", *symbol), "");
      if (notes.size() < most_notes && std::ranges::count(notes, note) == 0) notes.push_back(note);
    } else if (job.next_notes.size() < most_notes) {
      job.next_notes.push_back("in this file: " + text);
    }
  }

  void add_notes(Kernel& kernel) const {
    const auto notes = named_notes_.find(kernel.symbol);
    for (const std::string& note : notes != named_notes_.end() ? notes->second : Strings{}) {
      if (kernel.arch.empty() || between(note, "(target: ", ")").value_or(kernel.arch) == kernel.arch)
        kernel.notes.push_back(note);
    }
  }

  bool separate_functions_;
  bool in_old_cubin_ = false;
  std::optional<std::size_t> old_kernel_;
  std::int64_t line_ = 0;
  std::map<std::int64_t, std::int64_t> owners_;
  Report report_;
  std::map<std::string, Job> jobs_;
  std::unordered_map<std::string, Strings> named_notes_;
};

}  // namespace

Report parse_report(std::string_view text, bool separate_functions) {
  ReportParser parser(separate_functions);
  const bool old_cubin = contains(text, "code {");
  while (!text.empty()) {
    const std::string_view line = take_log_line(text);
    parser.read(classify_line(line));
    if (old_cubin) parser.read_old_cubin(plain_line(line));
  }
  return parser.finish();
}

Excerpt parse_excerpt(const Strings& lines) {
  const auto has = [&](const char* words) {
    return std::ranges::any_of(lines, [&](const std::string& line) { return contains(line, words); });
  };
  const bool old_cubin = has("code {") || (has("reg = ") && (has("smem = ") || has("lmem = ")));
  ReportParser parser(false);
  for (std::size_t at = 0; at < lines.size(); ++at) {
    parser.set_line(static_cast<std::int64_t>(at) + 1);
    parser.read(classify_line(lines[at]));
    if (old_cubin) parser.read_old_cubin(lines[at]);
  }
  return {parser.finish(), parser.owners()};
}

void charge_callees(Kernel& kernel, const std::vector<DeviceFunction>& functions) {
  if (!kernel[metric::stack_bytes] || !kernel[metric::frame_bytes] ||
      kernel[metric::stack_bytes] <= kernel[metric::frame_bytes])
    return;
  constexpr std::size_t most_named = 16;
  for (const DeviceFunction& function : functions) {
    const bool fits = function.frame_bytes <= *kernel[metric::stack_bytes] - *kernel[metric::frame_bytes];
    if (!fits || (!function.arch.empty() && function.arch != kernel.arch)) continue;
    if (kernel.notes.size() < most_named) {
      charge(kernel, function, "may call");
    } else {
      kernel[metric::callee_spill_bytes] = kernel[metric::callee_spill_bytes].value_or(0) + function.spill_bytes;
    }
  }
}

Kernel linked_kernel(const Kernel& link, const Kernel* compile, const std::string& arch) {
  Kernel kernel = compile != nullptr ? *compile : link;
  kernel.arch = arch;
  kernel.stage = Stage::final;
  for (const Metric id : {metric::registers, metric::stack_bytes, metric::shared_bytes, metric::constant_bytes,
                          metric::local_bytes, metric::barriers}) {
    kernel[id] = link[id];
  }
  for (const std::string& note : link.notes) {
    if (std::ranges::count(kernel.notes, note) == 0) kernel.notes.push_back(note);
  }
  // On sm_90 alone, nvlink counts the kilobyte that the driver reserves for each block.
  constexpr std::int64_t reserved = 1024;
  if (arch_number(arch) == 90 && kernel[metric::shared_bytes] >= reserved)
    kernel[metric::shared_bytes] = kernel[metric::shared_bytes].value_or(0) - reserved;
  return kernel;
}

Kernels final_kernels(const Report& report) {
  std::unordered_multimap<std::string, std::size_t> indexes;
  Kernels kernels = report.compiled;
  for (std::size_t index = 0; index < kernels.size(); ++index) indexes.emplace(kernels[index].symbol, index);
  for (const Kernel& link : report.linked) {
    std::map<std::string, std::size_t> by_arch;
    for (auto [at, end] = indexes.equal_range(link.symbol); at != end; ++at) {
      const Kernel& compiled = report.compiled[at->second];
      const bool is_below = compiled.in_source.line > link.in_source.line;
      if (is_below || !(link.arch.empty() || link.arch == compiled.arch || link.arch + "f" == compiled.arch)) continue;
      std::size_t& latest = by_arch[compiled.arch];
      latest = std::max(latest, at->second);
    }
    if (by_arch.size() == 1) {
      const auto& [arch, index] = *by_arch.begin();
      kernels[index] = linked_kernel(link, &report.compiled[index], arch);
      charge_callees(kernels[index], report.functions);
    } else {
      kernels.push_back(linked_kernel(link, nullptr, link.arch));
    }
  }
  return kernels;
}

}  // namespace regblame::targets::nvidia
