#include "analysis/launch/run.hpp"

#include <algorithm>
#include <map>

#include "model/target.hpp"
#include "targets/registry.hpp"

namespace regblame::analysis {
namespace {

/// The whole numbers that follow a line's first word, and the rest of it.
struct TraceLine {
  std::vector<std::int64_t> numbers;
  std::string text;
};

std::optional<TraceLine> parse_trace_line(std::string_view line, std::string_view word, std::size_t count) {
  constexpr std::int64_t largest = std::int64_t{1} << 52;
  if (!line.starts_with(word) || !line.ends_with('\n')) return std::nullopt;
  line = trim(line.substr(word.size()));
  TraceLine parsed;
  while (parsed.numbers.size() < count) {
    const std::size_t end = std::min(line.find(' '), line.size());
    const std::optional<std::int64_t> number = to_integer(line.substr(0, end));
    if (!number || *number < 0 || *number > largest) return std::nullopt;
    parsed.numbers.push_back(*number);
    line = trim(line.substr(end));
  }
  parsed.text = line;
  return parsed.text.empty() ? std::nullopt : std::optional(parsed);
}

/// "sm_90a" is 90.
std::int64_t generation_of(std::string_view arch) {
  const std::size_t start = std::min(arch.find_first_of("0123456789"), arch.size());
  return to_integer(arch.substr(start, arch.find_first_not_of("0123456789", start) - start)).value_or(0);
}

}  // namespace

void add_launch(std::vector<Launch>& launches, const Launch& launch) {
  const auto same = std::ranges::find_if(launches, [&](const Launch& other) {
    return other.threads == launch.threads && other.dynamic_shared_bytes == launch.dynamic_shared_bytes;
  });
  if (same == launches.end()) {
    launches.push_back(launch);
  } else {
    *same = total_of({*same, launch});
  }
}

Trace read_traces(const Strings& files, std::int64_t time) {
  using Gpu = std::pair<std::string, std::string>;
  std::map<Gpu, std::map<std::tuple<std::string, std::int64_t, std::int64_t>, RunKernel>> kernels;
  Trace trace{.runs = {}, .problems = {}, .processes = files.size()};
  for (const std::string& file : files) {
    std::map<std::int64_t, Gpu> gpus;
    for (const std::string_view line : lines_of(file)) {
      if (const auto gpu = parse_trace_line(line, "gpu ", 2))
        gpus[gpu->numbers[0]] = {gpu->text, targets::canonical_arch(std::to_string(gpu->numbers[1]))};
      if (const auto problem = parse_trace_line(line, "problem ", 0);
          problem && std::ranges::count(trace.problems, problem->text) == 0)
        trace.problems.push_back(problem->text);
      const auto row = parse_trace_line(line, "kernel ", 8);
      if (!row || row->numbers[5] == 0) continue;
      const std::vector<std::int64_t>& n = row->numbers;
      const RunKernel bare{.symbol = row->text, .registers = n[1], .shared_bytes = n[2]};
      RunKernel& kernel = kernels[gpus[n[0]]].try_emplace({bare.symbol, n[1], n[2]}, bare).first->second;
      add_launch(
          kernel.launches,
          {.threads = n[3], .dynamic_shared_bytes = n[4], .count = n[5], .nanoseconds = n[6], .deviation = n[7]});
    }
  }
  for (auto& [gpu, of_gpu] : kernels) {
    Run& run = trace.runs.emplace_back();
    run.time = time;
    run.id = digest_of(std::to_string(time) + gpu.first + join(files, ""));
    std::tie(run.gpu, run.arch) = gpu;
    for (auto& [key, kernel] : of_gpu) run.kernels.push_back(std::move(kernel));
  }
  return trace;
}

std::int64_t nanoseconds_of(const Run& run) {
  std::int64_t sum = 0;
  for (const RunKernel& kernel : run.kernels) sum += total_of(kernel.launches).nanoseconds;
  return sum;
}

bool could_have_run(const Kernel& kernel, const RunKernel& ran) {
  constexpr std::int64_t granule = 8;
  constexpr std::int64_t fewest = 16;
  const std::int64_t registers = kernel[metric::registers].value_or(0);
  const std::int64_t allotted = std::max(fewest, (registers + granule - 1) / granule * granule);
  return kernel.stage == Stage::before_link || (registers <= ran.registers && ran.registers <= allotted);
}

const Kernel* kernel_for_gpu(const std::vector<const Kernel*>& kernels, const std::string& gpu_arch) {
  const std::int64_t wanted = generation_of(gpu_arch);
  const Kernel* best = nullptr;
  for (const Kernel* kernel : kernels) {
    const std::int64_t own = generation_of(kernel->arch);
    const bool runs = kernel->arch.substr(0, 2) == gpu_arch.substr(0, 2) && own / 10 == wanted / 10 && own <= wanted;
    if (runs && (best == nullptr || std::pair(own, kernel->arch) > std::pair(generation_of(best->arch), best->arch)))
      best = kernel;
  }
  return best;
}

}  // namespace regblame::analysis
