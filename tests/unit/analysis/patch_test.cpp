#include <gmock/gmock.h>

#include "analysis/hunks/hunk_search.hpp"
#include "tests/support/random.hpp"

namespace regblame::analysis {
namespace {

TEST(Patch, NoPieceGivesTheParentAndAllGiveTheChild) {
  test::Random random(12);
  const auto lines = [&](std::size_t count) {
    std::string text;
    for (; count > 0; --count)
      text +=
          random.one_of({"int a = b;", "f(a, b);", "}", "void g() {", "", "/* x", "*/", "#if A", "\"", "int a = c;"}) +
          "\n";
    return text;
  };
  for (int round = 0; round < 500; ++round) {
    const LineChange change{random.below(3), random.below(6), 0, random.below(6)};
    const std::string head = lines(change.old_start);
    const std::string tail = lines(random.below(3));
    const FileDiff file{"f",
                        head + lines(change.old_count) + tail,
                        head + lines(change.new_count) + tail,
                        {{change.old_start, change.old_count, change.old_start, change.new_count}}};
    const Patch patch({file});
    EXPECT_EQ(patch.apply({}).at("f"), file.before);
    EXPECT_EQ(patch.apply(patch.everything()).at("f"), file.after);
  }
}

TEST(Patch, SpacesThatTheDiffIgnoredAreAppliedAndTriedOnlyWhereTheyCount) {
  const FileDiff file{"f", "a();\nb(\" \");\nc();\n", "  a();\nnew();\nb(\"\");\nc();", {{1, 0, 1, 1}}};
  const Patch patch({file});
  EXPECT_EQ(patch.apply(patch.everything()).at("f"), file.after);
  EXPECT_EQ(patch.apply(patch.code()).at("f"), "a();\nnew();\nb(\"\");\nc();\n");
}

TEST(Patch, LineNumbersFollowADiff) {
  const auto changes = parse_diff("--- a\n+++ b\n@@ -0,0 +1,2 @@\n+x\n+@@ -9 +9 @@\n@@ -3 +5,0 @@ f()\n-y\n");
  EXPECT_EQ(line_after(1, changes), 3);
  EXPECT_EQ(line_after(3, changes), std::nullopt);
  EXPECT_EQ(line_after(4, changes), 5);
  EXPECT_EQ(place_after(1, changes), 3);
  EXPECT_EQ(place_after(3, parse_diff("@@ -0,0 +1,2 @@\n@@ -2,2 +4 @@\n")), 4);
}

/// Sixty-four functions of one changed line each.
Patch wide_patch() {
  FileDiff file{"f", "", "", {}};
  for (std::size_t line = 0; line < 64; ++line) {
    file.before += "void f" + std::to_string(line) + "() {\n  use(1);\n}\n";
    file.after += "void f" + std::to_string(line) + "() {\n  use(2);\n}\n";
    file.changes.push_back({3 * line + 1, 1, 3 * line + 1, 1});
  }
  return Patch({file});
}

HunkOracle oracle_of(const std::function<MetricValue(const Selection&)>& value, std::function<std::size_t()> left) {
  const auto outcomes = [value](const std::vector<Selection>& selections) {
    std::vector<SubsetOutcome> found;
    found.reserve(selections.size());
    for (const Selection& selection : selections) found.push_back({value(selection)});
    return found;
  };
  return {outcomes, std::move(left)};
}

/// Each pair of lines lies in a function of its own.
Patch patch_of(const std::vector<std::pair<std::string, std::string>>& lines) {
  FileDiff file{"f", "", "", {}};
  for (const auto& [before, after] : lines) {
    const std::size_t number = file.changes.size();
    file.before += "void f" + std::to_string(number) + "() {\n" + before + "\n}\n";
    file.after += "void f" + std::to_string(number) + "() {\n" + after + "\n}\n";
    file.changes.push_back({3 * number + 1, 1, 3 * number + 1, 1});
  }
  return Patch({file});
}

TEST(HunkSearch, WhatTheCauseWasSeenToNeedIsNotNamedWithIt) {
  const auto value = [](const Selection& selection) {
    if (!selection.contains(1)) return MetricValue(32);
    return selection.contains(0) ? MetricValue(40) : std::nullopt;
  };
  const Patch patch = patch_of({{"static_assert(N == 1);", "static_assert(N < 9);"}, {"use(1);", "use(2);"}});
  const HunkResult result =
      find_hunks(patch, {.kernel_words = {"f1"}, .before = 32, .after = 40}, oracle_of(value, [] { return 100; }));
  EXPECT_EQ(result.verdict, HunkVerdict::single);
  EXPECT_THAT(result.hunks, testing::ElementsAre(testing::Field(&Hunk::line, 5)));
  EXPECT_THAT(result.needed, testing::ElementsAre(testing::Field(&Hunk::line, 2)));
}

TEST(HunkSearch, AChangeOfNameThatWasSeenToCountIsNamed) {
  const auto value = [](const Selection& selection) { return MetricValue(selection.size() == 2 ? 40 : 32); };
  const Patch patch = patch_of({{"use(narrow);", "use(wide);"}, {"use(1);", "use(2);"}});
  const HunkResult result =
      find_hunks(patch, {.kernel_words = {"f1"}, .before = 32, .after = 40}, oracle_of(value, [] { return 100; }));
  EXPECT_EQ(result.verdict, HunkVerdict::joint);
  EXPECT_EQ(result.hunks.size(), 2U);
}

/// The lines named where every line of the child differs, and the metric rises only with the last of them.
std::vector<std::size_t> lines_named(const Strings& before, const Strings& after) {
  FileDiff file{"f", "void k() {\n", "void k() {\n", {}};
  HunkQuestion question{.kernel_words = {"k"}, .before = 32, .after = 40};
  for (std::size_t at = 0; at < after.size(); ++at) {
    file.before += before[at] + "\nsync();\n";
    file.after += after[at] + "\nsync();\n";
    file.changes.push_back({2 * at + 1, 1, 2 * at + 1, 1});
  }
  file.before += "}\n";
  file.after += "}\n";
  const Patch patch({file});
  const auto value = [&](const Selection& selection) {
    return MetricValue(selection.contains(patch.edits().size() - 1) ? 40 : 32);
  };
  std::vector<std::size_t> lines;
  for (const Hunk& hunk : find_hunks(patch, question, oracle_of(value, [] { return 100; })).hunks)
    lines.push_back(hunk.line);
  return lines;
}

TEST(HunkSearch, ADeclarationThatChangedWithItsNameIsNamedAndNotItsUsers) {
  using testing::ElementsAre;
  EXPECT_THAT(lines_named({"float a = p[0];", "p[1] = a;"}, {"float s = sinf(p[0]);", "p[1] = s;"}), ElementsAre(2));
  EXPECT_THAT(lines_named({"const int TILE = 2;", "use(TILE);"}, {"const int kTile = 32;", "use(kTile);"}),
              ElementsAre(2));
  EXPECT_THAT(lines_named({"using real = float;", "real a = 1;"}, {"using wide = double;", "wide a = 1;"}),
              ElementsAre(2));
  EXPECT_THAT(lines_named({"const int TILE = 2;", "use(TILE);"}, {"enum Size { int tile = 32 };", "use(Size::tile);"}),
              ElementsAre(2));
  EXPECT_THAT(lines_named({"int a = 1;", "use(a);"}, {"int b = 1;", "use(b * b);"}), ElementsAre(4));
}

TEST(HunkSearch, ANewLoopIsNeverFoldedAway) {
  EXPECT_THAT(lines_named({"start();", "use(0);"}, {"for (int z = 0; z < n; ++z)", "use(z + 1);"}),
              testing::ElementsAre(2, 4));
}

TEST(HunkSearch, AFurtherCauseIsLeftOutWhereItWouldMakeMoreThanThreeHunks) {
  const auto value = [](const Selection& selection) {
    const bool first_pair = selection.contains(0) && selection.contains(1);
    const bool second_pair = selection.contains(2) && selection.contains(3);
    return MetricValue(first_pair || second_pair ? 40 : 32);
  };
  const HunkResult result =
      find_hunks(patch_of({4, {"use(1);", "use(2);"}}), {.kernel_words = {}, .before = 32, .after = 40},
                 oracle_of(value, [] { return 100; }));
  EXPECT_EQ(result.verdict, HunkVerdict::several);
  EXPECT_EQ(result.hunks.size(), 2U);
  EXPECT_EQ(std::ranges::find(result.proofs, true, &Proof::reverted)->value, 40);
}

TEST(HunkSearch, OneCauseAmongManyIsFoundInFewCompilesAndFewerInTheKernel) {
  for (const auto& [kernel, most] : {std::pair("elsewhere", 13), std::pair("f41", 2)}) {
    int compiles = 0;
    const auto value = [&](const Selection& selection) {
      return ++compiles, MetricValue(selection.contains(41) ? 40 : 32);
    };
    const HunkResult result = find_hunks(wide_patch(), {.kernel_words = {kernel}, .before = 32, .after = 40},
                                         oracle_of(value, [] { return 100; }));
    EXPECT_EQ(result.verdict, HunkVerdict::single);
    EXPECT_EQ(result.hunks.at(0).line, 3 * 41 + 2);
    EXPECT_LE(compiles, most);
  }
}

TEST(HunkSearch, WhatItNamesIsAlwaysEnoughHoweverEarlyItIsStopped) {
  for (std::size_t allowed = 0; allowed < 60; ++allowed) {
    std::size_t left = allowed;
    const auto value = [&](const Selection& selection) {
      return --left, MetricValue(selection.contains(5) && selection.contains(50) ? 40 : 32);
    };
    const HunkResult result = find_hunks(wide_patch(), {.kernel_words = {}, .before = 32, .after = 40},
                                         oracle_of(value, [&] { return left; }));
    EXPECT_LE(left, allowed);
    EXPECT_THAT(result.verdict, testing::AnyOf(HunkVerdict::joint, HunkVerdict::undetermined));
    for (const std::size_t edit : result.hunks.empty() ? Selection{} : Selection{5, 50}) {
      EXPECT_THAT(result.hunks, testing::Contains(testing::Field(&Hunk::line, 3 * edit + 2)));
    }
  }
}

}  // namespace
}  // namespace regblame::analysis
