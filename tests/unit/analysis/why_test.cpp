#include "analysis/why/why.hpp"

#include <gmock/gmock.h>

#include "analysis/hunks/cause.hpp"
#include "analysis/source/loops.hpp"
#include "targets/amd/instructions.hpp"
#include "targets/nvidia/ptx.hpp"
#include "tests/support/random.hpp"

namespace regblame::analysis {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::optional<std::string> as_it_is(const std::string& path) {
  return path;
}

CodeVersion version_with(const std::string& instructions) {
  const std::string ptx =
      ".visible .entry k(\n.param .u64 p\n)\n{\n.loc 1 1 1\n" + instructions + "ret;\n}\n.file 1 \"a.cu\"\n";
  return {.code = targets::nvidia::read_ptx(ptx, as_it_is).at(0), .texts = {{"a.cu", "work();\n"}}};
}

TEST(Reasons, WhereTheCodeBarelyDiffersNoneIsMadeUp) {
  const std::string load = "ld.global.f32 %f1, [%rd1];\n";
  const CodeChange change{.before = version_with(load + load), .after = version_with(load + load + load)};
  EXPECT_TRUE(why_of(change, true).reasons.empty());
  EXPECT_THAT(why_of(change, true).otherwise, HasSubstr("nothing to fix"));
  EXPECT_THAT(why_of(change, false).otherwise, testing::Not(HasSubstr("nothing to fix")));
}

TEST(Reasons, CallsAndStoresAreCountedButNotTheirArguments) {
  const std::string store = "@%p1 st.global.f32 [%rd1], %f1;\n";
  const std::string call = "{\nst.param.f32 [param0+0], %f1;\ncall.uni (retval0),\nfar,\n(\nparam0\n);\n}\n";
  const Why why =
      why_of({.before = version_with(store), .after = version_with(store + store + store + store + call)}, true);
  ASSERT_EQ(why.reasons.size(), 2);
  EXPECT_EQ(why.reasons[0].text, "calls that are not inlined (0 -> 1), from a.cu:1");
  EXPECT_EQ(why.reasons[1].text, "more stores (1 -> 4), from a.cu:1");
}

TEST(Reasons, ALongHunkIsNarrowedToTheLinesWithTheNewInstructions) {
  Hunk hunk{.file = "a.cu", .line = 10, .patch = "-old\n"};
  for (int line = 0; line < 20; ++line) hunk.patch += "+new\n";
  EXPECT_THAT(key_lines_of(hunk, {{{"a.cu", 12}, 5}, {{"a.cu", 25}, 9}, {{"b.cu", 13}, 9}}), ElementsAre(2, 15));
}

TEST(SourceLoops, EachEndsWithItsStatement) {
  std::vector<std::pair<std::size_t, std::size_t>> found;
  for (const SourceLoop& loop : loops_in(
           "#define L for (;;)\nvoid f() {\nfor (;;)\nif (a) b();\nelse c();\ndo {\nwhile (x) {\n}\n} while (y);\n}\n"))
    found.emplace_back(loop.first_line, loop.last_line);
  EXPECT_THAT(found, ElementsAre(std::pair(3, 5), std::pair(6, 9), std::pair(7, 8)));
}

TEST(Reasons, DamagedAssemblyGivesNoMoreInstructionsThanItHasLines) {
  test::Random random(23);
  for (int round = 0; round < 2000; ++round) {
    const std::string ptx = random.damaged(
        ".func (.param .b32 r) f(\n)\n{\n.loc 1 2 3\nret;\n}\n.entry k(\n)\n.maxntid 64, 1, 1\n{\n$L1:\n.loc 1 1 1, "
        "function_name x, inlined_at 1 2 3\n"
        "ld.global.f32 %f1, [%rd1];\ncall.uni (r),\nf,\n(\n);\n@%p bra $L1;\n}\n.file 1 \"a.cu\"\n");
    const std::string amd = random.damaged(
        ".type k,@function\nk:\n.L1:\n.loc 0 1 1 ; a.cu:1:1 @[ a.cu:2:3 ]\nv_add_f64 v0, v1\ns_cbranch_scc1 "
        ".L1\n.amdhsa_kernel k\n; NumVgprs: 2\n");
    for (const auto& [text, kernels] : {std::pair(ptx, targets::nvidia::read_ptx(ptx, as_it_is)),
                                        {amd, targets::amd::read_instructions(amd, as_it_is)}}) {
      for (const KernelCode& code : kernels) {
        std::int64_t instructions = 0;
        for (const CodePart& part : code.parts) instructions += part.instructions;
        EXPECT_LE(instructions, std::ssize(lines_of(text)));
        const CodeVersion version{.code = code,
                                  .texts = {{"a.cu", random.damaged("for (;;) { do x(); while (y); }\n")}}};
        EXPECT_TRUE(why_of({.before = version, .after = version}, true).reasons.empty());
      }
    }
  }
}

}  // namespace
}  // namespace regblame::analysis
