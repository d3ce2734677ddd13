#pragma once
// What must be known of a kernel before it is edited.

#include "analysis/tune/candidates.hpp"
#include "engines/session.hpp"
#include "replay/evaluator.hpp"

namespace regblame::engines {

/// The files of the unit that are the user's to edit.
analysis::SourceTexts texts_of(replay::Evaluator& evaluator, const replay::Version& version);

/// Without its loops. `all` are the kernels of the build, with their launches.
analysis::Patient patient_of(Session& session, const replay::Evaluator& evaluator, const analysis::SourceTexts& texts,
                             const Kernel& kernel, const Kernels& all);

/// It may take a compile.
void add_loops(analysis::Patient& patient, replay::Evaluator& evaluator, const replay::Version& version);

/// Whether an annotation on one is on the other too.
bool share_a_definition(const Kernel& one, const Kernel& other);

}  // namespace regblame::engines
