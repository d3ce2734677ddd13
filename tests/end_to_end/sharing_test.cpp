#include "tests/support/sandbox.hpp"

namespace regblame::test {
namespace {

class Sharing : public Sandbox {};

TEST_F(Sharing, EightClonesPushAtOnceAndANinthBlamesTheRightCommit) {
  core::Strings commits;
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

TEST_F(Sharing, TheGitHubExamplesCommandsWorkFromAShallowStart) {
  write("CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.25)\nset(CMAKE_CUDA_ARCHITECTURES 80)\nproject(p CUDA)\nadd_library(a OBJECT "
        "a.cu)\n");
  commit("empty");
  write("a.cu", kernel("k", 10));
  commit("start");
  ok("git checkout -qb topic");
  write("a.cu", kernel("k", 50));
  commit("grow");
  ok("git clone -q --depth 1 --no-single-branch \"file://$PWD\" ../job");
  EXPECT_THAT(sh("regblame -C ../job check --base origin/main").err, HasSubstr("git fetch --unshallow"));
  const system::Outcome outcome = sh(
      "cd ../job && git fetch -q --unshallow; example=$SOURCES/examples/ci/github-actions.yml\n"
      "export BUILD=$(sed -n 's/^ *BUILD: //p' \"$example\") GITHUB_BASE_REF=main GITHUB_STEP_SUMMARY=$TMPDIR/summary\n"
      "sh -c \"$BUILD\" && sed -n '/run: |/,/- name/{/^          /p}' \"$example\" | bash -e");
  EXPECT_EQ(outcome.status, 1) << outcome.err;
  EXPECT_THAT(read("../tmp/summary"), HasSubstr("1 worse"));
}

}  // namespace
}  // namespace regblame::test
