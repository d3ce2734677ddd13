#pragma once
// Which of the launches that runs have recorded are those of a unit's kernels, also after those have changed.

#include <map>

#include "analysis/identity/pairing.hpp"
#include "analysis/launch/run.hpp"
#include "model/measurement.hpp"

namespace regblame::analysis {

class RunMatcher {
 public:
  struct Lookup {
    std::function<const Measurement*(const Digest& identity)> measurement;  ///< null if there is none
    std::function<Kernels(const Measurement&)> kernels;
  };

  RunMatcher(const std::vector<Run>& runs, Lookup lookup, PairingHints hints);

  /// By symbol. Runs of this very compile count before any other, and else the latest; those of one compile on one kind
  /// of GPU add up.
  std::map<std::string, InRun> launches_in(const Measurement& unit, const Kernels& kernels);

 private:
  struct Sighting {
    const Run* run = nullptr;
    const RunKernel* kernel = nullptr;
    const Measurement* measurement = nullptr;  ///< that the run was tied to for it
    bool is_of_this_compile = false;
  };
  using Sightings = std::map<std::string, std::vector<Sighting>>;

  void add_sightings(Sightings& sightings, const Run& run, const Measurement& unit, const Kernels& kernels);
  const std::string& signature_of(const std::string& symbol);
  /// The signature that each of `kernels` had in `former`, by its symbol.
  const std::map<std::string, std::string>& forebears(const Measurement& former, const Measurement& unit,
                                                      const Kernels& kernels);

  const std::vector<Run>& runs_;
  Lookup lookup_;
  PairingHints hints_;
  std::map<std::string, std::string> signatures_;
  std::map<std::pair<Digest, Digest>, std::map<std::string, std::string>> forebears_;
  std::map<const Run*, std::multimap<std::string, const RunKernel*>> by_signature_;
};

/// Notes which of a revision's kernels a run had. `measurement_of` gives each one's measurement.
void tie(Run& run, const Kernels& kernels, const std::function<const Measurement*(const Digest&)>& measurement_of);

}  // namespace regblame::analysis
