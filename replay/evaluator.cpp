#include "replay/evaluator.hpp"

#include <algorithm>

#include "system/workers.hpp"

namespace regblame::replay {
namespace {

/// Whether the compiler names a line of the checkout. Any other failure may be this machine's, and pass.
bool is_fault_of_the_source(const std::string& errors, const fs::path& root) {
  const auto blames_a_line = [&](std::string_view line) {
    const std::string file(line.substr(0, line.find_first_of("(:")));
    return contains(line, "error") && !file.starts_with('/') &&
           system::stamp_of(root / file).value_or(system::FileStamp{}).regular;
  };
  return !misses_a_file(errors) && std::ranges::any_of(lines_of(errors), blames_a_line);
}

std::optional<Kernel> same_among(const Kernels& kernels, const Kernel& wanted) {
  const Kernel* const found = analysis::KernelFinder(kernels).find(wanted);
  return found != nullptr ? std::optional(*found) : std::nullopt;
}

}  // namespace

const toolchains::Toolchain& Evaluator::toolchain() const {
  return toolchains::toolchain_named(unit_.recipe.compiles.at(0).toolchain);
}

toolchains::CompileCommand Evaluator::meaning(const Strings& more_flags) const {
  const Invocation& own = unit_.recipe.compiles.at(0);
  Strings flags = own.flags;
  toolchains::append(flags, more_flags);
  return meaning_of(toolchain(), std::move(flags), own.source);
}

Evaluator::Prepared Evaluator::prepare(const Version& version) {
  std::shared_ptr<Scratch> scratch = pool_.borrow();
  std::unique_lock lock(mutex_);
  Compiler& compiler = compilers_.try_emplace(scratch.get(), unit_, *scratch).first->second;
  lock.unlock();
  compiler.prepare(version, former_source_);
  return {std::move(scratch), compiler};
}

std::optional<Trial> Evaluator::cached(Compiler& compiler, const Variation& variation) {
  for (const std::shared_ptr<const Trial>& trial : pool_.cache().trials(compiler.key(variation))) {
    if (compiler.holds(*trial)) return *trial;
  }
  return std::nullopt;
}

Evaluation Evaluator::evaluation_of(Trial trial, const Prepared& prepared) const {
  Evaluation evaluation{.trial = std::move(trial)};
  evaluation.kernels = analysis::described(evaluation.trial.kernels, unit_.measurement, unit_.variant, false);
  if (prepared.compiler.source() == former_source_) {
    for (Kernel& kernel : evaluation.kernels) kernel.source = former_source_;
  }
  for (const std::string& file : evaluation.trial.files) {
    if (prepared.scratch->is_generated(file)) evaluation.generated.insert(file);
  }
  return evaluation;
}

Evaluation Evaluator::evaluate(const Version& version, const Variation& variation, const std::string& what) {
  const Prepared prepared = prepare(version);
  Compiler& compiler = prepared.compiler;
  if (std::optional<Trial> known = cached(compiler, variation)) return evaluation_of(std::move(*known), prepared);

  const std::string source = compiler.source();
  if (!source.starts_with("../") && !system::is_present(prepared.scratch->root() / source))
    return {.trial = {.errors = source + " is not there"}, .lacks_source = true};
  const Digest version_key = compiler.version_key(variation);
  if (std::optional<std::string> errors = pool_.cache().failure(version_key)) return {.trial = {.errors = *errors}};

  pool_.count_compile(what);
  Evaluation evaluation = evaluation_of(compiler.compile(variation), prepared);
  evaluation.was_compiled = true;
  if (evaluation.compiles()) {
    pool_.cache().add(compiler.key(variation), evaluation.trial);
  } else {
    pool_.cache().add_failure(version_key, evaluation.trial.errors,
                              is_fault_of_the_source(evaluation.trial.errors, prepared.scratch->root()));
  }
  return evaluation;
}

std::vector<Evaluation> Evaluator::evaluate_all(const std::vector<Version>& versions, const Variation& variation,
                                                const std::string& what) {
  constexpr std::size_t at_once = 2;
  std::vector<Evaluation> evaluations(versions.size());
  system::run_jobs(versions.size(), at_once,
                   [&](std::size_t number) { evaluations[number] = evaluate(versions[number], variation, what); });
  return evaluations;
}

bool Evaluator::knows(const Version& version, const Variation& variation) {
  const Prepared prepared = prepare(version);
  return cached(prepared.compiler, variation).has_value();
}

MachineCode Evaluator::machine_code(const Version& version, const Variation& variation) {
  const Prepared prepared = prepare(version);
  MachineCode code{.evaluation = evaluation_of(prepared.compiler.compile(variation), prepared),
                   .binary = "",
                   .root = prepared.scratch->root()};
  code.binary = system::read_file_if_present(prepared.compiler.product()).value_or("");
  return code;
}

std::vector<std::optional<Kernel>> Evaluator::estimate_caps(const Version& version, const Kernel& kernel,
                                                            const std::vector<std::int64_t>& caps) {
  const bool has_bounds = kernel[metric::launch_bound].has_value();
  std::optional<Prepared> prepared = prepare(version);
  const std::optional<toolchains::Assembly> assembly =
      toolchain().assembly(prepared->compiler.workbench({.arch = kernel.arch}));
  std::vector<std::optional<Kernel>> capped;
  if (!assembly) {
    prepared.reset();
    for (const std::int64_t cap : caps) {
      const Variation variation{.arch = kernel.arch, .flags = {toolchain().cap_flags(cap, has_bounds).back()}};
      capped.push_back(same_among(evaluate(version, variation).kernels, kernel));
    }
    return capped;
  }

  // The hashes in a symbol are new in each run.
  Kernels entries;
  for (const std::string& symbol : assembly->symbols) entries.emplace_back(kernel).symbol = symbol;
  const std::optional<Kernel> entry = same_among(entries, kernel);
  if (!entry) throw std::runtime_error("the kernel is no longer in " + kernel.source + "; build once more");
  capped.resize(caps.size());
  system::run_jobs(caps.size(), 0, [&](std::size_t number) {
    const system::Outcome outcome = system::run({assembly->command_with_cap(entry->symbol, caps[number], has_bounds)});
    const Kernels reported = toolchain().target().parse_report(outcome.err, false).compiled;
    capped[number] = same_among(analysis::described(reported, unit_.measurement, unit_.variant, false), kernel);
  });
  return capped;
}

VersionFiles Evaluator::read(const Version& version, std::set<std::string> paths) {
  const Prepared prepared = prepare(version);
  VersionFiles files{.source = prepared.compiler.source(), .texts = {}};
  paths.insert(files.source);
  for (const std::string& path : paths) {
    const fs::path file = prepared.scratch->root() / path;
    if (!path.starts_with('/') && !fs::is_symlink(file) && !fs::is_directory(file))
      files.texts[path] = system::read_regular_file(file);
  }
  return files;
}

}  // namespace regblame::replay
