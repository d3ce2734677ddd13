#include "engines/tune/patient.hpp"

#include "analysis/budget/judge.hpp"
#include "analysis/names/name.hpp"
#include "analysis/source/outline.hpp"
#include "model/suffixes.hpp"
#include "replay/kernel_code.hpp"

namespace regblame::engines {
namespace {

/// The code files, tracked or not, that git grep finds with these arguments.
Strings code_files_with(Session& session, const Strings& patterns) {
  Strings arguments{"grep", "-l", "-z", "-w", "-F", "--untracked"};
  arguments.insert(arguments.end(), patterns.begin(), patterns.end());
  Strings files = system::split_output(session.git().attempt(arguments).out, '\0');
  std::erase_if(files, std::not_fn(may_be_compiled_or_included));
  return files;
}

bool may_launch(const std::string& text, const std::string& leaf) {
  const bool has_a_namesake = std::ranges::any_of(analysis::outline(text), [&](const analysis::Definition& definition) {
    return definition.name == leaf && definition.body < definition.end &&
           std::ranges::count(definition.tokens, "__global__") > 0;
  });
  return !has_a_namesake && (contains(text, "<<<") || contains(text, "Launch"));
}

/// A source that can reach the kernel, and whose launches of it were not read. `sharing` have one definition.
std::optional<std::string> unread_launcher(Session& session, const Kernels& sharing, const Kernels& all) {
  if (!session.has_git()) return "another file";
  const Kernel& kernel = sharing.front();
  const std::string leaf = analysis::parse_name(kernel.symbol).leaf;
  const bool is_in_a_header = kernel.in_source.file != kernel.source;
  Strings reaching{kernel.in_source.file};
  for (const std::string& file : code_files_with(session, {"-e", leaf})) {
    if (may_launch(system::read_regular_file(session.project().root / file).value_or(""), leaf))
      reaching.push_back(file);
  }
  for (std::size_t at = 0; at < reaching.size(); ++at) {
    std::string file = reaching[at];
    // A unit that launched a kernel of a header would have an instance of it.
    const bool was_read = std::ranges::count(is_in_a_header ? all : sharing, file, &Kernel::source) > 0;
    if (is_source(file) && !was_read && file != kernel.in_source.file) return file;
    for (const std::string& includer :
         code_files_with(session, {"-e", "include", "--and", "-e", fs::path(file).filename().string()})) {
      if (std::ranges::count(reaching, includer) == 0) reaching.push_back(includer);
    }
  }
  return std::nullopt;
}

MetricValue largest_block_of(Session& session, const Kernels& kernels) {
  std::int64_t largest = 0;
  for (const Kernel& kernel : kernels) {
    for (const analysis::BlockSize& size :
         analysis::judged_block_sizes(kernel, session.budget().config, session.options().launch)) {
      if (size.origin == analysis::BlockOrigin::assumed) return std::nullopt;
      largest = std::max(largest, size.threads);
    }
    // A size that was stated does not make those in use go away.
    largest = std::max(largest, kernel.in_source.largest_block_seen);
    for (const Launch& launch : kernel.in_run.launches) largest = std::max(largest, launch.threads);
  }
  return largest;
}

}  // namespace

analysis::SourceTexts texts_of(replay::Evaluator& evaluator, const replay::Version& version) {
  const Strings& inputs = evaluator.unit().measurement.inputs.items();
  analysis::SourceTexts texts;
  for (auto& [path, text] : evaluator.read(version, {inputs.begin(), inputs.end()}).texts) {
    if (text && std::ranges::count(inputs, path) > 0 && !code_suffix_of(path).is_fortran)
      texts[path] = std::move(*text);
  }
  return texts;
}

bool share_a_definition(const Kernel& one, const Kernel& other) {
  if (analysis::parse_name(one.symbol).leaf != analysis::parse_name(other.symbol).leaf) return false;
  if (one.in_source.file.empty() || other.in_source.file.empty()) return true;
  return one.in_source.file == other.in_source.file && one.in_source.line == other.in_source.line;
}

analysis::Patient patient_of(Session& session, const replay::Evaluator& evaluator, const analysis::SourceTexts& texts,
                             const Kernel& kernel, const Kernels& all) {
  const toolchains::Toolchain& toolchain = evaluator.toolchain();
  analysis::Patient patient{
      .kernel = kernel, .block = session.block_size(kernel), .head = analysis::head_of(kernel, texts)};
  patient.flag_for = [&toolchain, has_bounds = kernel[metric::launch_bound].has_value()](std::int64_t cap) {
    const Strings flags = toolchain.cap_flags(cap, has_bounds);
    return flags.empty() ? "" : flags.front();
  };
  if (!patient.head) return patient;

  Kernels sharing{kernel};
  std::ranges::copy_if(all, std::back_inserter(sharing),
                       [&](const Kernel& other) { return share_a_definition(kernel, other); });
  const bool is_stated =
      patient.block.origin == analysis::BlockOrigin::given || patient.block.origin == analysis::BlockOrigin::budget;
  const bool is_private = patient.head->is_static && kernel.in_source.file == kernel.source;
  const auto launcher = is_stated || is_private ? std::nullopt : unread_launcher(session, sharing, all);
  if (launcher) {
    patient.why_no_bound = *launcher + " may launch it too";
  } else {
    patient.largest_block = largest_block_of(session, sharing);
    if (!patient.largest_block) patient.why_no_bound = "not every block size is known";
  }
  return patient;
}

void add_loops(analysis::Patient& patient, replay::Evaluator& evaluator, const replay::Version& version) {
  const auto code = replay::code_of(evaluator, version, {.arch = patient.kernel.arch}, patient.kernel);
  if (!code) return;
  patient.loops = analysis::loops_in_code(*code);
  for (analysis::LoopInCode& loop : patient.loops) loop.parts.clear();
}

}  // namespace regblame::engines
