#include "output/commands/inspection.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "output/text/consequence.hpp"
#include "output/text/kernel_tables.hpp"
#include "output/text/reading.hpp"
#include "output/text/records.hpp"
#include "output/text/wording.hpp"

namespace regblame::output {
namespace {

LogContext context_of(const Kernel& kernel, const Inspection& found) {
  const auto context = found.contexts.find(kernel.in_source.line);
  return context == found.contexts.end() ? LogContext{} : context->second;
}

Strings reading_of(const Kernel& kernel, const Inspection& found, const InspectionView& view) {
  Strings lines = read_out(kernel, analysis::block_sizes_of(kernel, view.launch, {}).front());
  std::ranges::move(context_of(kernel, found).remarks, std::back_inserter(lines));
  return lines;
}

std::vector<Unknown> without_metrics(const Inspection& found) {
  std::vector<Unknown> unmeasured;
  const char* const reason =
      found.mixed ? ": lines of parallel jobs are mixed here" : ": the log does not have its registers";
  for (const Kernel& kernel : found.kernels) {
    if (!kernel[metric::registers]) unmeasured.push_back({"", brief_name(kernel) + reason});
  }
  return unmeasured;
}

/// The words that every command has, in the order of the first.
Strings common_words(const std::set<std::string>& commands) {
  Strings common = split(*commands.begin(), " ");
  for (const std::string& command : commands) {
    const Strings listed = split(command, " ");
    const std::set<std::string> words(listed.begin(), listed.end());
    std::erase_if(common, [&](const std::string& word) { return !words.contains(word); });
  }
  return common;
}

/// Each row has what its command has that not all do, so that a series of trials reads as one.
void print_as_table(const Inspection& found, const InspectionView& view) {
  std::set<std::string> commands;
  for (const Kernel& kernel : found.kernels) commands.insert(context_of(kernel, found).command);
  const bool has_several = commands.size() > 1;
  commands.erase("");
  const Strings common = commands.empty() ? Strings{} : common_words(commands);
  if (!common.empty() && view.format != Format::csv)
    print_remark((commands.size() > 1 ? "each command has: " : "command: ") + join(common, " "), view.format,
                 Tone::faint);
  const std::set<std::string> usual(common.begin(), common.end());
  const auto cells = [&](const Kernel& kernel) -> std::vector<Cell> {
    Strings words = split(context_of(kernel, found).command, " ");
    if (words.empty()) return {"?"};
    std::erase_if(words, [&](const std::string& word) { return usual.contains(word); });
    return {words.empty() ? "(no more)" : join(words, " ")};
  };
  const auto titles = [](const Kernel&) { return std::vector<Column>{{"command", Content::answer}}; };
  MoreColumns more = has_several ? MoreColumns{titles, cells} : MoreColumns{};
  const auto tells_of_occupancy = [](const Kernel& kernel) {
    return !kernel.in_source.sites.empty() || kernel[metric::stated_waves];
  };
  if (!has_several && view.format != Format::csv && std::ranges::any_of(found.kernels, tells_of_occupancy)) {
    more = {[](const Kernel&) {
              return std::vector<Column>{{"occupancy", Content::answer}};
            },
            [&](const Kernel& kernel) {
              const auto sizes = analysis::block_sizes_of(kernel, view.launch, {});
              analysis::BlockSize size = analysis::worst_of(sizes, kernel, nullptr);
              if (size.origin == analysis::BlockOrigin::launch_site) size.origin = analysis::BlockOrigin::given;
              return std::vector<Cell>{consequence(nullptr, kernel, size)};
            }};
  }
  print_kernels(found.kernels, view.format, view.is_grouped && found.contexts.empty(), more);
  if (found.kernels.empty()) print_remark("no kernels", view.format);
}

/// A line's first sentence is about its kernel. Those that follow teach, so each is given once.
std::string without_old_lessons(const std::string& line, std::set<std::string>& given) {
  const Strings sentences = split(replace_all(line, ". ", ".\n"), "\n");
  std::string text = sentences.front();
  for (const std::string& lesson : std::span(sentences).subspan(1)) {
    if (given.insert(lesson).second) text += " " + lesson;
  }
  return text;
}

void print_explained(const Inspection& found, const InspectionView& view) {
  std::set<std::string> given;
  std::string command;
  for (const Kernel& kernel : found.kernels) {
    const std::string own = context_of(kernel, found).command;
    if (std::exchange(command, own) != own) say("$ " + own, Tone::faint);
    say(brief_name(kernel) + (kernel.arch.empty() ? "" : "  " + kernel.arch), Tone::strong);
    for (const std::string& line : read_out(kernel, analysis::block_sizes_of(kernel, view.launch, {}).front()))
      say_indented(without_old_lessons(line, given));
    for (const std::string& remark : context_of(kernel, found).remarks) {
      if (given.insert(remark).second) say_indented(remark);
    }
  }
  if (found.device_functions > 0) say(about_device_functions(found.device_functions));
  for (const std::string& remark : found.remarks) say(remark);
}

}  // namespace

void print_inspection(const Inspection& found, const InspectionView& view) {
  if (found.mixed)
    note(
        "lines of parallel jobs are mixed in this log; what could belong to either kernel is left unknown. Build with "
        "Ninja, or make -O");
  if (view.format == Format::json) {
    const auto json_of = [&](const Kernel& kernel) {
      Json object = json_of_kernel(kernel).add({{"command", Json::known(context_of(kernel, found).command)}});
      if (view.explains) object.add({{"explanation", Json::list(reading_of(kernel, found, view))}});
      return object;
    };
    print_json({{"kernels", Json::list(found.kernels, json_of)},
                {"unmeasured", Json::list(without_metrics(found), json_of_unmeasured)},
                {"mixed", found.mixed},
                {"unused_lines", Json::list(found.unused_lines)},
                {"notes", Json::list(found.remarks)}});
    return;
  }
  if (view.explains) {
    print_explained(found, view);
  } else {
    print_as_table(found, view);
  }
  Strings numbers;
  for (const std::int64_t line : found.unused_lines) numbers.push_back(std::to_string(line));
  if (!numbers.empty())
    print_remark(fmt::format("{} looked like resource usage, but could not be read: {}",
                             count_of(numbers.size(), "line"), some_of(numbers, ", ", 10)),
                 view.format, Tone::caution);
}

}  // namespace regblame::output
