#pragma once
// The state that the steps of pair_kernels() share, and the steps.

#include <map>

#include "analysis/identity/pairing.hpp"
#include "analysis/names/name.hpp"

namespace regblame::analysis {

struct Candidate {
  const Kernel* kernel = nullptr;
  std::size_t index = 0;
  KernelName name;
  bool settled = false;    ///< paired, or known to have no partner
  bool undecided = false;  ///< not paired, and a step gave up on it
};

using Candidates = std::vector<Candidate*>;

struct Group {
  Candidates before;
  Candidates after;
  bool two_sided() const { return !before.empty() && !after.empty(); }
  bool one_to_one() const { return before.size() == 1 && after.size() == 1; }
};

using GroupKey = std::function<std::string(const Candidate&)>;

/// The unsettled members by key. An empty key leaves a member out.
std::map<std::string, Group> group_by(const Group& group, const GroupKey& key);

/// Works on the kernels of one architecture.
class Matcher {
 public:
  Matcher(Group all, const PairingHints& hints, std::vector<KernelPair>& pairs)
      : all_(std::move(all)), hints_(hints), pairs_(pairs) {}

  /// The settled too.
  const Group& all() const { return all_; }
  const PairingHints& hints() const { return hints_; }

  /// Does nothing if either is settled, or if a rule forbids the pair.
  void pair(Candidate* before, Candidate* after, Match match);

  /// Pairs those that are alone with their key on both sides.
  void pair_unique(const Group& group, const GroupKey& key, Match match);

  /// Pairs those that are strictly each other's best, with a score of at least `least`.
  void pair_best(const Group& group, const std::function<int(const Candidate&, const Candidate&)>& score, int least,
                 Match match);

 private:
  Group all_;
  const PairingHints& hints_;
  std::vector<KernelPair>& pairs_;
};

/// No step compares more pairs than this, beyond a few for each kernel.
inline constexpr std::size_t most_comparisons = 250'000;

/// Marks those that are not settled as undecided.
void give_up(const Group& group);

struct Cell {
  std::size_t row = 0;
  std::size_t column = 0;
  auto operator<=>(const Cell&) const = default;
};

std::vector<Cell> all_cells(std::size_t rows, std::size_t columns);

/// Those of `cells` that are strictly the best of their row and of their column, at `least` or more.
std::vector<Cell> mutual_best(const std::vector<Cell>& cells, const std::function<int(const Cell&)>& score, int least);

/// Lambdas of one function, or loops of one procedure, whose numbers shift when one is added above. Settles them all.
void pair_sequence(Matcher& matcher, Group group);

/// Instances of one template. `family` holds the settled ones too.
void pair_instances(Matcher& matcher, const Group& family, Match match);

/// How many parameters two kernels have in common at the start and at the end.
int common_parameters(const Candidate& one, const Candidate& other);

/// "layerNormKernel_v2" is {layer, norm}.
Strings words_of_leaf(const std::string& leaf);

/// Kernels that became instances of a wider template: op_gelu<float> as unary<op_gelu, float>, or gelu_f32 as
/// gelu<float>. `by_words` also takes those whose names were not kept to the letter.
void pair_absorbed(Matcher& matcher, bool by_words);

/// Kernels, and whole families of them, whose name is gone with those whose name is new.
void pair_renamed(Matcher& matcher);

}  // namespace regblame::analysis
