#include "daemon/compile/prerequisites.hpp"

#include <unistd.h>

namespace regblame::daemon {

Digest prerequisite_key(const std::string& build, const std::string& source) {
  return TextList({"prerequisite", build, source}).digest();
}

void note_prerequisites(const Job& job, CompileStore& store) {
  for (const std::string& source : job.command.sources) {
    const auto inputs = job.toolchain().read_inputs(
        job.command, source, {.directory = job.request->directory, .directories = job.directories});
    if (!inputs || !inputs->is_prerequisite) continue;
    Invocation invocation = invocation_of(job, inputs->source);
    toolchains::append(invocation.flags, inputs->flags);
    LinkPart part;
    part.record.measurement.output = inputs->source;
    part.record.recipe = {.user = ::geteuid(),
                          .machine = system::machine_name(),
                          .directories = job.directories,
                          .compiles = {std::move(invocation)},
                          .link_flags = {}};
    store.add_object(prerequisite_key(job.build, inputs->source), job.build + ":" + inputs->source, part);
  }
}

toolchains::Search search_for(const Job& job, CompileStore& store) {
  const auto flags_of = [&job, &store](const std::string& source) -> std::optional<Strings> {
    const std::optional<LinkPart> part = store.object(prerequisite_key(job.build, source));
    if (!part || !part->record.recipe) return std::nullopt;
    return part->record.recipe->compiles.at(0).flags;
  };
  return {.directory = job.request->directory, .directories = job.directories, .flags_of = flags_of};
}

}  // namespace regblame::daemon
