// What is asked many times a day: what did that compile do, and narrow questions.

#include "tests/support/sandbox.hpp"

namespace regblame::test {
namespace {

using testing::ContainsRegex;

class Daily : public Sandbox {};

TEST_F(Daily, ACompileNotesTheKernelsThatItChangedAtTheirDefinitions) {
  simulate_nvcc();
  const auto notes_with = [&](int values, const std::string& variables) {
    write("k.cuh", "\n\n" + kernel("k", values));
    return sh(variables + " regblame-launch nvcc -arch=sm_80 -c a.cu").err;
  };
  write("a.cu", "#include \"k.cuh\"\n" + kernel("other", 8));
  EXPECT_EQ(notes_with(20, "REGBLAME_NOTIFY=1"), "");
  const std::int64_t before = registers("k");
  const std::string noted = notes_with(60, "REGBLAME_NOTIFY=1");
  EXPECT_THAT(noted, testing::StartsWith("k.cuh:3: note: k on sm_80: " + std::to_string(before) + " -> " +
                                         std::to_string(registers("k")) + " registers\n  occupancy at most"));
  EXPECT_THAT(noted, Not(HasSubstr("other")));
  EXPECT_EQ(notes_with(60, "REGBLAME_NOTIFY=1"), "");
  EXPECT_EQ(notes_with(20, ""), "");
  write("regblame.toml", "notify = true\n");
  EXPECT_THAT(notes_with(60, ""), HasSubstr("k.cuh:3: note: k"));
  EXPECT_EQ(notes_with(20, "REGBLAME_NOTIFY=0"), "");
}

TEST_F(Daily, OnlyAFewNotesArePrinted) {
  use_stand_in();
  ok("seq -f 'k%g 32' 40 >a.cu && regblame-launch nvcc -c a.cu && sed -i 's/ 32/ 64/' a.cu");
  const Strings lines = split(sh("REGBLAME_NOTIFY=1 regblame-launch nvcc -c a.cu").err, "\n");
  EXPECT_THAT(lines, Contains(HasSubstr(": note: k")).Times(5));
  EXPECT_THAT(lines.back(), HasSubstr("and 35 more"));
}

TEST_F(Daily, AnErrorNamesTheDefinitionByAPathThatIsGoodWhereItIsRead) {
  simulate_nvcc();
  write("inc/k.cuh", "\n\n" + kernel("k", 60));
  write("a.cu", "#include \"inc/k.cuh\"\n");
  write("regblame.toml", "[[budget]]\nregisters = 16\n");
  EXPECT_THAT(sh("mkdir build && cd build && regblame-launch nvcc -arch=sm_80 -c ../a.cu").err,
              testing::StartsWith(system::real_path(project_ / "inc/k.cuh").string() + ":3: error: k uses"));
  EXPECT_THAT(sh("regblame check").out, HasSubstr("\ninc/k.cuh:3: error: k uses"));
  const json run = json::parse(sh("regblame check --format sarif").out)["runs"][0];
  const json place = run["results"].at(0)["locations"].at(0)["physicalLocation"];
  EXPECT_EQ(place["artifactLocation"]["uri"], "inc/k.cuh");
  EXPECT_EQ(place["region"]["startLine"], 3);
  EXPECT_TRUE(run["results"][0]["partialFingerprints"].contains("primaryLocationLineHash"));
  for (const json& rule : run["tool"]["driver"]["rules"])
    EXPECT_TRUE(rule["help"].contains("text") && rule["fullDescription"].contains("text"));
}

TEST_F(Daily, TwoAttemptsThatWereNeverCommittedAreCompared) {
  simulate_nvcc();
  write("a.cu", kernel("k", 8));
  write("b.cu", kernel("once", 8));
  commit("start");
  compile("a.cu b.cu");
  std::vector<std::int64_t> counts;
  for (const int values : {60, 30}) {
    write("a.cu", kernel("k", values));
    compile("a.cu");
    counts.push_back(bare_registers("a.cu"));
  }
  compile("a.cu");
  const json change = ask("diff --previous --exit-code")["changes"].at(0);
  EXPECT_EQ(change["before"]["registers"], counts[0]);
  EXPECT_EQ(change["after"]["registers"], counts[1]);
  EXPECT_EQ(change["cause"], "source");
  EXPECT_EQ(sh("regblame diff --exit-code").status, 1);
  EXPECT_EQ(sh("regblame diff --exit-code --source b.cu").status, 0);
  write("b.cu", "// not built\n");
  EXPECT_EQ(sh("regblame diff --exit-code --source b.cu").status, 2);
}

TEST_F(Daily, DiagnosticsComeInOrderWhileTheCompilerRuns) {
  // The host compiler runs before ptxas and after it. Its last run waits until the earlier lines have been read.
  write("host", "#!/bin/sh\ncase \"$*\" in *' -c '*) echo last >&2; cat ../go ;; esac\nexec g++ \"$@\"\n");
  write("a.cu", "#warning first\n" + spilling_kernel("k", 64));
  const std::string seen =
      ok("chmod +x host; mkfifo ../go\n"
         "regblame-launch nvcc -ccbin ./host -arch=sm_80 -Xptxas=-warn-spills -c a.cu >log 2>&1 & job=$!\n"
         "timeout 300 sh -c 'until grep -qs ^last log; do sleep 0.02; done'; cat log; echo >../go; wait $job");
  EXPECT_THAT(seen, ContainsRegex("#warning first.*ptxas warning : Registers are spilled[^\n]*\nlast\n$"));
  EXPECT_THAT(read("log"), Not(HasSubstr("ptxas info")));
  EXPECT_EQ(usage_in(ask("show")["kernels"]), bare("a.cu"));
}

TEST_F(Daily, AFloodOfDiagnosticsIsNotKept) {
  use_stand_in();
  write("../flood/nvcc",
        "#!/bin/sh\ncase \"$*\" in *' -c '* | '-c '*)\n"
        "  yes \"ptxas warning : $(printf %0720d 0)\" | head -n 60000 >&2\n"
        "  grep VmHWM /proc/$PPID/status >peak\nesac\nexec ../stand-in/nvcc \"$@\"\n");
  write("a.cu", "k 32\n");
  EXPECT_EQ(ok("chmod +x ../flood/nvcc; regblame-launch ../flood/nvcc -c a.cu 2>&1 | wc -l"), "60000\n");
  EXPECT_EQ(registers("k"), 32);
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
  EXPECT_LT(std::stol(split(read("peak"), " \t").at(1)), 25'000) << "KiB, of 44,000 that were written";
#endif
}

TEST_F(Daily, ShowSortsCutsAndFilters) {
  simulate_nvcc();
  write("src/a.cu", kernel("light", 8) + kernel("heavy", 100) + spilling_kernel("spills", 64));
  write("lib/b.cu", kernel("middle", 40));
  commit("start");
  compile("src/a.cu lib/b.cu");
  const auto names = [&](const std::string& options) { return each(ask("show " + options)["kernels"], "name"); };
  EXPECT_THAT(names("--sort registers --top 2"), ElementsAre("heavy", "middle"));
  EXPECT_THAT(names("--sort occupancy --top 1"), ElementsAre("heavy"));
  EXPECT_THAT(names("--spilling"), ElementsAre("spills"));
  for (const char* glob : {"lib", "lib/", "'*b.cu'", "./lib/b.cu"})
    EXPECT_THAT(names(std::string("--source ") + glob), ElementsAre("middle"));
  EXPECT_THAT(ok("regblame show --sort occupancy --top 1"), ContainsRegex("1 of 4 kernels.*occupancy"));
  EXPECT_THAT(sh("regblame show --sort time").err, HasSubstr("regblame run"));
  for (const char* command : {"show", "diff"})
    EXPECT_THAT(sh(std::string("regblame ") + command + " --kernel haevy").err,
                HasSubstr("the nearest names are 'heavy'"));
  for (const char* command : {"show", "diff", "blame", "check", "backfill HEAD", "report -o x"}) {
    const system::Outcome outcome = sh(std::string("regblame ") + command + " --source lib/c.cu");
    EXPECT_EQ(outcome.status, 2) << command;
    EXPECT_THAT(outcome.err, HasSubstr("the nearest names are 'lib/b.cu'")) << command;
  }
}

TEST_F(Daily, AScopedCheckPassesOnAPartialBuildAndSaysWhatItCovered) {
  use_stand_in();
  write("regblame.toml", "[[budget]]\nregisters = 40\n[[budget]]\nkernel = 'k7'\nregisters = 33\n");
  ok("mkdir one rest; echo 'mine 32' >one/a.cu; for n in $(seq 20); do echo \"k$n 32\" >rest/$n.cu; done");
  commit("start");
  ok("for f in */*.cu; do regblame-launch nvcc -c $f -o $f.o; done; sed -i s/32/36/ */*.cu");
  ok("regblame-launch nvcc -c one/a.cu -o one/a.cu.o");
  const system::Outcome whole = sh("regblame check");
  EXPECT_EQ(whole.status, 2);
  EXPECT_THAT(whole.out,
              ContainsRegex("\nnot measured: [^\n]* and 17 more: [^\n]*--json lists them\n[^\n]*to get a verdict"));
  EXPECT_EQ(split(ok("regblame show --unmeasured"), "\n").size(), 21);
  EXPECT_THAT(ok("regblame check --source one"),
              testing::AllOf(HasSubstr("passed"), HasSubstr("only 1 unit like 'one'")));
  EXPECT_EQ(sh("regblame check --source rest/1.cu").status, 2);
  EXPECT_THAT(each(ask("blame --source one")["findings"], "after/name"), ElementsAre("mine"));
  EXPECT_THAT(ask("blame --source rest")["findings"], IsEmpty());
}

TEST_F(Daily, WhatWasAskedAboutIsNeverCutNorIsRedirectedOutput) {
  simulate_nvcc();
  const std::string name = "k" + std::string(200, 'x') + "_end";
  write("a.cu", kernel(name, "SIZE"));
  commit("start");
  compile("-DSIZE=8 a.cu");
  compile("-DSIZE=12 -DA_FLAG_WITH_A_VERY_LONG_NAME_THAT_GOES_ON_AND_ON_TO_ITS_END a.cu");
  EXPECT_THAT(ok("regblame show"), HasSubstr(name));
  const std::string narrow = ok("COLUMNS=80 regblame diff");
  EXPECT_THAT(narrow, testing::AllOf(HasSubstr("ON_TO_ITS_END"), Not(HasSubstr(name))));
  EXPECT_THAT(narrow, Not(ContainsRegex("(warps|blocks) per SM")));
  EXPECT_THAT(ok("COLUMNS=80 regblame try kxx --with -DANOTHER_FLAG_WITH_A_NAME_OF_SOME_LENGTH"),
              HasSubstr("SOME_LENGTH"));
}

TEST_F(Daily, EveryDiagnosisHasSomethingToDo) {
  write("a.cu", kernel("k", 8));
  ok("regblame-launch nvcc -arch=compute_80 -c a.cu");
  const json problems = ask("doctor", 2)["problems"];
  EXPECT_THAT(each(problems, "code"), testing::IsSupersetOf({"unmeasured", "unrecorded"}));
  for (const json& problem : problems)
    EXPECT_THAT(problem["remedy"].get<std::string>(), ContainsRegex("^(add|change|install) "));
}

TEST_F(Daily, ASeriesOfRealTrialsThatIsPastedReadsAsATable) {
  write("a.cu", kernel("k", "SIZE"));
  ok("for n in 60 8 30; do echo \"me@box:~\\$ nvcc -arch=sm_80 -DSIZE=$n -Xptxas -v -c a.cu\"; nvcc -arch=sm_80 "
     "-DSIZE=$n -Xptxas -v -c a.cu; "
     "done 2>&1 | sed \"s/'/\u2019/g\" >paste; echo 'I hoped for 16 registers.' >>paste");
  std::string rows = "each command has: nvcc -arch=sm_80 -Xptxas -v -c a.cu\n[^\n]*\n";
  for (const std::string size : {"60", "8", "30"})
    rows += "k +sm_80 +" + std::to_string(bare_registers("-DSIZE=" + size + " a.cu")) + " [0 ]+ -DSIZE=" + size + "\n";
  EXPECT_THAT(ok("regblame inspect paste"), ContainsRegex(rows + "1 line looked like resource usage"));
}

}  // namespace
}  // namespace regblame::test
