#include "targets/nvidia/inspection.hpp"

#include <algorithm>
#include <stdexcept>

#include "targets/elf.hpp"
#include "targets/nvidia/analysis.hpp"
#include "targets/nvidia/cubin.hpp"
#include "targets/nvidia/cuobjdump.hpp"
#include "targets/nvidia/fatbin.hpp"
#include "targets/nvidia/pastes/paste.hpp"
#include "targets/nvidia/pastes/profile.hpp"
#include "targets/nvidia/ptxas.hpp"

namespace regblame::targets::nvidia {
namespace {

bool is_binary(std::string_view bytes) {
  return bytes.starts_with("\177ELF") || bytes.starts_with(fatbin_magic);
}

Inspection from_binary(std::string_view bytes, const std::string& name, const ToolRunner& run) {
  const auto dump = run("cuobjdump", {"--dump-resource-usage"}, bytes);
  if (!dump) {
    throw std::runtime_error(name +
                             " is a binary, and reading it takes cuobjdump, which is neither on PATH nor beside nvcc");
  }
  Inspection found;
  const auto add_dump = [&](const std::string& text) {
    std::ranges::move(parse_resource_dump(text, &found.device_functions), std::back_inserter(found.kernels));
  };
  if (contains(dump->out, "arch = ")) {
    add_dump(dump->out);
  } else {
    // The dump of a lone cubin names no architecture, and cuobjdump finds none in another compiler's section.
    for_each_cubin(bytes, [&](const Cubin& cubin) {
      const auto alone = run("cuobjdump", {"--dump-resource-usage"}, cubin.bytes);
      if (alone) add_dump("arch = " + cubin.arch + "\n" + alone->out);
    });
  }
  if (found.kernels.empty()) {
    throw std::runtime_error(name + " holds no machine code of a kernel" +
                             (contains(dump->out, "ptx code") ? ", only PTX" : ""));
  }
  add_launch_bounds(found.kernels, bytes);
  add_marked_spills(found.kernels, bytes);
  return found;
}

bool has_twins(const Kernels& kernels) {
  std::set<std::pair<std::string, std::string>> seen;
  return std::ranges::any_of(kernels,
                             [&](const Kernel& kernel) { return !seen.emplace(kernel.symbol, kernel.arch).second; });
}

Inspection from_archive(std::string_view bytes, const std::string& name, const ToolRunner& run) {
  const std::vector<std::string_view> members = objects_in(bytes);
  const std::string_view rest(members.empty() ? bytes.begin() : members.back().end(), bytes.end());
  if (contains(rest, "\177ELF") || (!members.empty() && sections_of(members.back()).empty()))
    throw std::runtime_error(name + " is cut short");
  Inspection found = from_binary(bytes, name, run);
  if (!has_twins(found.kernels)) return found;
  // Only one member at a time shows whose code is whose.
  found.kernels.clear();
  for (const std::string_view member : members) {
    try {
      std::ranges::move(from_binary(member, name, run).kernels, std::back_inserter(found.kernels));
    } catch (const std::runtime_error&) {
      continue;  // host code
    }
  }
  return found;
}

Inspection from_log(std::string_view text, const std::string& name) {
  Inspection found = read_paste(text);
  std::ranges::move(parse_profile(text), std::back_inserter(found.kernels));
  if (!found.kernels.empty()) return found;
  if (contains(text.substr(0, 400), std::string_view("\0", 1)))
    throw std::runtime_error(name + " holds null bytes, as UTF-16 does; save it as UTF-8");
  if (contains(text, " bytes gmem") || found.device_functions > 0) return found;
  if (!found.unused_lines.empty())
    throw std::runtime_error(name + " holds no resource usage in a form that a compiler prints; line " +
                             std::to_string(found.unused_lines.front()) + " is incomplete, so paste the whole of it");
  if (contains(text, "ptxas fatal"))
    throw std::runtime_error(name + " holds no resource usage; ptxas failed before it gave any");
  throw std::runtime_error(name +
                           " holds no resource usage; nvcc prints it with -Xptxas=-v, nvfortran with -gpu=ptxinfo, "
                           "and hipcc with -Rpass-analysis=kernel-resource-usage");
}

/// Gives the user's files their names, and returns their texts.
std::map<std::string, std::string> adopt_lines(std::vector<Instruction>& code, const FileNamer& name_file) {
  std::map<std::string, std::string> names;
  std::map<std::string, std::string> texts;
  for (Instruction& instruction : code) {
    for (SourceLine& location : instruction.lines) {
      const auto [name, is_new] = names.try_emplace(location.file);
      if (is_new) {
        NamedFile file = name_file(location.file);
        name->second = file.name;
        if (file.text) texts[file.name] = std::move(*file.text);
      }
      location.file = name->second;
    }
  }
  return texts;
}

/// nvdisasm gives source lines and live registers only apart.
struct Disassembly {
  std::string cubin;
  std::optional<ToolOutput> with_lines;
  std::string with_life;
};

Explanation explain_kernel(const Kernel& kernel, const Disassembly& disassembly, const FileNamer& name_file) {
  Explanation entry{.kernel = kernel};
  if (!disassembly.with_lines) {
    entry.analysis.notes = {"Source lines need nvdisasm, which is neither beside nvcc nor on PATH."};
    return entry;
  }
  std::vector<Instruction> code = parse_disassembly(disassembly.with_lines->out, disassembly.with_life, kernel.symbol);
  if (code.empty()) {
    const std::string& complaint = disassembly.with_lines->err;
    entry.analysis.notes = {"nvdisasm gave no code for it" +
                            (complaint.empty() ? "." : ": " + complaint.substr(0, complaint.find('\n')))};
    return entry;
  }
  entry.texts = adopt_lines(code, name_file);
  std::map<std::string, std::vector<std::string_view>> by_line;
  for (const auto& [name, text] : entry.texts) by_line[name] = lines_of(text);
  const auto read_line = [&](const SourceLine& location) -> std::optional<std::string> {
    const auto text = by_line.find(location.file);
    if (text == by_line.end() || location.line < 1 || location.line > std::ssize(text->second)) return std::nullopt;
    return std::string(text->second[static_cast<std::size_t>(location.line - 1)]);
  };
  entry.analysis = analyse(kernel, code, marked_spills(disassembly.cubin, kernel.symbol), read_line);
  if (entry.analysis.pressure.empty())
    entry.analysis.notes.emplace_back(
        "nvdisasm gave no live registers for this code; one from the same toolkit as nvcc may.");
  return entry;
}

}  // namespace

Inspection inspect_file(std::string_view bytes, const std::string& name, const ToolRunner& run) {
  if (bytes.starts_with("!<arch>\n")) return from_archive(bytes, name, run);
  return is_binary(bytes) ? from_binary(bytes, name, run) : from_log(bytes, name);
}

std::vector<Explanation> explain_code(const Kernels& kernels, std::string_view binary, const ToolRunner& run,
                                      const FileNamer& name_file) {
  if (kernels.empty()) return {};
  Disassembly disassembly;
  disassembly.cubin = cubin_with(binary, kernels.front());
  disassembly.with_lines = run("nvdisasm", {"-c", "-gi"}, disassembly.cubin);
  disassembly.with_life =
      run("nvdisasm", {"-c", "-plr", "-lrm", "count"}, disassembly.cubin).value_or(ToolOutput{}).out;
  std::vector<Explanation> found;
  for (const Kernel& kernel : kernels) found.push_back(explain_kernel(kernel, disassembly, name_file));
  return found;
}

}  // namespace regblame::targets::nvidia
