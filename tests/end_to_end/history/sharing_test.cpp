#include "tests/support/sandbox.hpp"

namespace regblame::test {
namespace {

class Sharing : public Sandbox {
 protected:
  Sharing() { simulate_nvcc(); }
};

TEST_F(Sharing, EightClonesPushAtOnceAndANinthBlamesTheRightCommit) {
  Strings commits;
  for (int number = 0; number < 8; ++number) {
    write("a.cu", kernel("k", number < 5 ? 10 : 40) + "// " + std::to_string(number) + "\n");
    commits.push_back(commit("change"));
  }
  ok("git clone -q --bare . ../remote && cd .. && for n in {0..8}; do git clone -q remote clone$n; done\n"
     "for n in {0..7}; do (cd clone$n && git checkout -q HEAD~$n && REGBLAME_BUILD=job$n regblame-launch nvcc "
     "-arch=sm_80 -c a.cu) || exit; done\n"
     "printf '%s\\n' clone{0..7} | xargs -P 8 -I @ regblame -C @ push");
  EXPECT_EQ(ask("-C ../clone8 pull")["measurements"], 8);
  EXPECT_EQ(ask("-C ../clone8 blame")["findings"].at(0)["commit"], commits[5]);
  EXPECT_EQ(ask("-C ../clone8 pull")["measurements"], 0);
  EXPECT_EQ(ask("-C ../clone8 push")["measurements"], 0);
  EXPECT_THAT(ask("-C ../clone8 bisect k")["findings"].at(0)["notes"].at(0), HasSubstr("recorded on this machine"));
  EXPECT_EQ(ok("git -C ../remote for-each-ref --format='%(refname)'"), "refs/heads/main\nrefs/regblame/history\n");
}

TEST_F(Sharing, AnExportHoldsNoAbsolutePathAndABadOneChangesNothing) {
  write("../outside/size.h", "#define SIZE 20\n");
  write("a.cu", "#include <size.h>\n" + kernel("k", "SIZE"));
  commit("start");
  compile("-I\"$HOME/../outside\" a.cu");
  ok("regblame export ../shard.jsonl && git clone -q . ../other");
  EXPECT_THAT(read("../shard.jsonl"),
              testing::AllOf(Not(HasSubstr(scratch_.path().string())), Not(HasSubstr("/usr/"))));
  EXPECT_THAT(sh("head -n -1 ../shard.jsonl | regblame -C ../other import -").err, HasSubstr("cut short"));
  EXPECT_THAT(ask("-C ../other show")["kernels"], IsEmpty());
  EXPECT_EQ(ask("-C ../other import ../shard.jsonl")["measurements"], 1);
  EXPECT_EQ(ask("-C ../other show HEAD")["kernels"], ask("show HEAD")["kernels"]);
  EXPECT_EQ(ask("import ../shard.jsonl")["measurements"], 0);
}

}  // namespace
}  // namespace regblame::test
