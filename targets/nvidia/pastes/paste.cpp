#include "targets/nvidia/pastes/paste.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "targets/nvidia/cuobjdump.hpp"
#include "targets/nvidia/pastes/paste_repair.hpp"
#include "targets/nvidia/pastes/warnings.hpp"
#include "targets/nvidia/ptxas.hpp"
#include "targets/nvidia/report_line.hpp"

namespace regblame::targets::nvidia {
namespace {

bool looks_like_metrics(const std::string& line) {
  if (contains(line, "REG:")) return true;
  for (const char* words : {" registers", " bytes stack frame", " bytes spill", " bytes smem", " bytes lmem"}) {
    const std::size_t at = line.find(words);
    if (at != std::string::npos && at > 0 && is_digit(line[at - 1])) return true;
  }
  return false;
}

/// From the compiler's name on. An option must follow that, or it is prose.
std::string command_in(const std::string& line) {
  if (!contains(line, " -") || contains(line, " : ")) return {};
  const Strings words = split(line, " ");
  for (auto word = words.begin(); words.end() - word > 1; ++word) {
    const std::string bare = replace_all(*word, "\"", "");
    const std::string name = bare.substr(bare.find_last_of("/\\>$`") + 1);
    const bool is_compiler = name == "nvcc" || name == "nvcc.exe" || name == "ptxas" || name == "nvfortran" ||
                             name == "nvc++" || name == "nvcc_wrapper" || name.starts_with("clang++");
    const bool has_arguments = word[1].starts_with('-') || !extension(word[1]).empty();
    if (is_compiler && has_arguments) return name + " " + join({word + 1, words.end()}, " ");
  }
  return {};
}

/// A warning beside a whole report repeats it. Two on one kernel are one row.
void add_warning(Kernels& kernels, std::size_t reported, const std::multimap<std::string, std::size_t>& indexes,
                 const Kernel& warned) {
  bool is_reported = false;
  for (auto [entry, end] = indexes.equal_range(warned.symbol); entry != end && !is_reported; ++entry) {
    is_reported = !metrics_differ(kernels[entry->second], warned);
    if (is_reported) std::ranges::copy(warned.notes, std::back_inserter(kernels[entry->second].notes));
  }
  if (is_reported) return;
  const auto is_in_both = [&](Metric id) { return kernels.back()[id] && warned[id]; };
  if (kernels.size() == reported || kernels.back().symbol != warned.symbol ||
      std::ranges::any_of(stored_metrics(), is_in_both)) {
    kernels.push_back(warned);
    return;
  }
  for (const Metric id : stored_metrics()) {
    if (warned[id]) kernels.back()[id] = warned[id];
  }
  std::ranges::copy(warned.notes, std::back_inserter(kernels.back().notes));
}

MetricValue field_of(const std::string& line, const std::string& name) {
  return to_integer(between(line + " ", name + ":", " ").value_or(""));
}

Strings remarks_on_dump(const Kernel& kernel, const std::string& line) {
  Strings remarks;
  if (const MetricValue shared = field_of(line, "SHARED"); shared && shared != kernel[metric::shared_bytes]) {
    remarks.push_back(fmt::format(
        "The dump says SHARED:{}. From sm_90 on that includes 1024 bytes which the driver reserves for each block.",
        *shared));
  }
  if (line.find("CONSTANT[") != line.rfind("CONSTANT["))
    remarks.emplace_back(
        "The dump has its constant memory by bank, and here they are added up. Bank 0 holds the parameters, and the "
        "others literals.");
  if (field_of(line, "LOCAL") == 0)
    remarks.emplace_back(
        "LOCAL: 0. It counts only local memory outside the stack, which today's compilers hardly use.");
  if (contains(line, "TEXTURE:"))
    remarks.emplace_back(
        "TEXTURE, SURFACE and SAMPLER count the references of those kinds that it uses. Texture and surface objects "
        "are not counted, and none of them costs occupancy.");
  return remarks;
}

Strings remarks_on_report(const Kernel& kernel, const std::string& line) {
  Strings remarks;
  if (contains(line, "cumulative") && kernel[metric::frame_bytes] &&
      kernel[metric::frame_bytes] != kernel[metric::stack_bytes]) {
    remarks.push_back(fmt::format(
        "Its own stack frame is {} bytes. The stack here is the cumulative size, with the functions that it calls.",
        kernel[metric::frame_bytes].value_or(0)));
  }
  if (contains(line, "+")) {
    remarks.emplace_back(kernel.arch.empty()
                             ? "Of a size such as 200+192, the second part is the system's. Whether the first includes "
                               "it is not established for a compiler this old, so the size is left unknown."
                             : "The two parts of a size such as 16+16 are added up: the kernel's own, and that of its "
                               "parameters and the system.");
  }
  return remarks;
}

void add_contexts(Inspection& found, const Strings& lines, const Excerpt& excerpt) {
  std::map<std::int64_t, const Kernel*> by_line;
  for (const Kernel& kernel : found.kernels) by_line[kernel.in_source.line] = &kernel;
  std::string command;
  for (std::int64_t number = 1; number <= std::ssize(lines); ++number) {
    const std::string& line = lines[static_cast<std::size_t>(number - 1)];
    if (std::string own = command_in(line); !own.empty()) command = std::move(own);
    if (by_line.contains(number))
      found.contexts[number] = {command, contains(line, "REG:") ? remarks_on_dump(*by_line[number], line) : Strings{}};
    const auto owner = excerpt.owners.find(number);
    if (owner != excerpt.owners.end() && by_line.contains(owner->second) && contains(line, "sed ")) {
      std::ranges::move(remarks_on_report(*by_line[owner->second], line),
                        std::back_inserter(found.contexts[owner->second].remarks));
    }
    if (const MetricValue global = field_of(line, "GLOBAL"); global && found.remarks.empty()) {
      found.remarks.push_back(
          fmt::format("GLOBAL, {} under \"Common\", is the bytes of the module's __device__ variables and string "
                      "literals. It belongs to no kernel, and costs no occupancy.",
                      *global));
    }
  }

  std::set<std::string> linked;
  for (const Kernel& kernel : excerpt.report.linked) linked.insert(kernel.symbol);
  for (const Kernel& kernel : found.kernels) {
    if (!linked.contains(kernel.symbol)) continue;
    found.contexts[kernel.in_source.line].remarks.push_back(
        std::string("Its registers, stack and shared memory are the linker's, which are final; ptxas gives those from "
                    "before the link.") +
        (arch_number(kernel.arch) == 90 ? " On sm_90 the linker also counts 1024 bytes of shared memory that the "
                                          "driver reserves; they are left out here."
                                        : ""));
  }
}

}  // namespace

Inspection read_paste(std::string_view text) {
  const RepairedLines repaired = repaired_lines(text);
  const Strings& lines = repaired.lines;
  const Excerpt excerpt = parse_excerpt(lines);
  Inspection found{.kernels = final_kernels(excerpt.report), .mixed = excerpt.report.mixed};
  std::ranges::move(parse_resource_dump(join(lines, "\n"), &found.device_functions, true),
                    std::back_inserter(found.kernels));

  const std::size_t reported = found.kernels.size();
  std::multimap<std::string, std::size_t> indexes;
  for (std::size_t at = 0; at < reported; ++at) indexes.emplace(found.kernels[at].symbol, at);
  for (std::int64_t number = 1; number <= std::ssize(lines); ++number) {
    const std::string& line = lines[static_cast<std::size_t>(number - 1)];
    if (std::optional<Kernel> warned = kernel_in_warning(line)) {
      warned->in_source.line = number;
      add_warning(found.kernels, reported, indexes, *warned);
    } else if (looks_like_metrics(line) && !excerpt.owners.contains(number) && !contains(line, " STACK:")) {
      found.unused_lines.push_back(repaired.numbers[static_cast<std::size_t>(number - 1)]);
    }
  }
  std::ranges::stable_sort(found.kernels, {}, [](const Kernel& kernel) { return kernel.in_source.line; });
  add_contexts(found, lines, excerpt);
  return found;
}

}  // namespace regblame::targets::nvidia
