#include "analysis/history/known_changes.hpp"

#include <gmock/gmock.h>

#include "tests/support/random.hpp"

namespace regblame::analysis {
namespace {

std::map<std::string, Strings> fields_by_key(const KnownChanges& known) {
  std::map<std::string, Strings> found;
  for (const auto& [key, changes] : known) {
    Strings& fields = found[key];
    for (const PathChange& change : *changes) fields.insert(fields.end(), {change.path, change.before, change.after});
  }
  return found;
}

TEST(PackedChanges, ComeBackWholeOrNotAtAll) {
  test::Random random(1);
  for (int round = 0; round < 500; ++round) {
    KnownChanges known;
    for (std::size_t commits = random.below(6); commits > 0; --commits) {
      PathChanges changes(random.below(4));
      for (PathChange& change : changes)
        change = {random.text("ab/ \n", 8), random.one_of({"", "1f"}), random.one_of({"", "2e"})};
      known[random.text("/ab\n", 9)] = std::make_shared<const PathChanges>(changes);
    }
    const std::string bytes = pack_changes(known);
    ASSERT_EQ(fields_by_key(unpack_changes(bytes)), fields_by_key(known));
    const std::string damaged = random.damaged(bytes);
    ASSERT_TRUE(damaged == bytes || unpack_changes(damaged).empty());
  }
}

}  // namespace
}  // namespace regblame::analysis
