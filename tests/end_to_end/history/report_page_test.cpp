// The report, in headless Chromium. What is done there is in tests/browser/.

#include "tests/support/sandbox.hpp"

namespace regblame::test {
namespace {

class Report : public Sandbox {
 protected:
  void SetUp() override {
    REGBLAME_NEEDS(sh("command -v chromium && command -v node").status == 0, "chromium and node");
  }

  void browse(const std::string& script, const std::string& argument) {
    ok("regblame report -o ../page.html && TMPDIR=$XDG_RUNTIME_DIR node \"$SOURCES\"/tests/browser/" + script +
       " ../page.html " + shell_word(argument));
  }
};

TEST_F(Report, ATeamFindsWhatBlameSaysByClicksAndKeys) {
  const auto set = [&](int merged, int gapped, const std::string& body = "") {
    write("a.cu",
          replace_all(kernel("merged", merged), "float v[n];", "float v[n];" + body) + kernel("gapped", gapped));
  };
  set(8, 8);
  write("b.cu", kernel("steady", 8) + kernel("gone", 8));
  commit("start");
  compile("a.cu b.cu");
  ok("git remote add origin https://me:secret@github.com/team/flow.git && git checkout -qb side");
  set(100, 8);
  ok("git commit -qam 'Hold more' --author 'Sider <side@example.invalid>'");
  compile("a.cu");
  ok("git checkout -q main");
  write("b.cu", kernel("steady", 8));
  commit("Drop one");
  ok("git merge -q --no-ff side -m 'Merge the side'");
  compile("a.cu b.cu");
  ok("regblame bisect merged");
  for (const int values : {20, 30, 40}) {
    set(100, values);
    commit("one of the gap");
  }
  compile("a.cu");
  set(100, 40, " volatile __shared__ float s[64]; s[1] = 0;");
  commit("Tile it");
  compile("a.cu");
  ok("regblame blame --json >../blame.json && echo // >>b.cu");
  commit("not built");
  browse("team.js", "../blame.json");
  EXPECT_THAT(read("../page.html"), Not(HasSubstr("secret")));
}

TEST_F(Report, NoMergerIsBlamedAndWhatStillHurtsComesFirst) {
  simulate_nvcc();
  const auto set = [&](const std::string& name, int values) { write(name + ".cu", kernel(name, values)); };
  for (const char* name : {"twice", "undone", "proved", "other"}) set(name, 8);
  write(".gitignore", "*.o\nignored.h\n");
  write("ignored.h", kernel("generated", 8));
  write("includer.cu", "#include \"ignored.h\"\n");
  commit("start");
  compile("*.cu");
  ok("git remote add origin git@github.com:team/flow.git && git checkout -qb side");
  set("twice", 40);
  ok("git commit -qam First --author 'Sider <side@example.invalid>' && git commit -q --allow-empty -m Innocent");
  compile("twice.cu");
  set("twice", 100);
  ok("git commit -qam Second --author 'Sider <side@example.invalid>'");
  compile("twice.cu");
  ok("git checkout -q main && GIT_AUTHOR_NAME=Merger git merge -q --no-ff side -m 'Take the side'");
  const std::string merge = head();
  EXPECT_EQ(ask("blame twice")["findings"][0]["brought_in"], json(split(ok("git rev-parse side side~2"), "\n")));
  EXPECT_THAT(ok("regblame blame twice"), testing::AllOf(HasSubstr("\"First\" by Sider"), Not(HasSubstr("Merger"))));

  set("undone", 160);
  commit("Experiment");
  compile("undone.cu");
  ok("git revert --no-edit HEAD");
  set("proved", 60);
  set("other", 30);
  commit("Raise two");
  compile("proved.cu other.cu");
  ok("regblame bisect proved");
  write("fresh.cu", spilling_kernel("fresh", 80));
  commit("Add one that spills");
  compile("*.cu");
  browse("awkward.js", merge);
  EXPECT_THAT(sh("regblame report -o ../page.html --arch sm_75").err, HasSubstr("it is built for sm_80"));
}

TEST_F(Report, AmongTwoThousandKernelsTheWorstCommitComesFirstAndLinksAndKeysReachEveryKernel) {
  use_stand_in();
  ok(R"(seq -f 'k%g 26' 1850 >a.cu && seq -f 'k%g 32' 1851 2000 >b.cu
    record() { git add -A; git commit -qm "$1"; regblame-launch nvcc -c "$2"; }
    record start a.cu && regblame-launch nvcc -c b.cu
    sed -i '1,420s/ 26/ 40/' a.cu && record Widen a.cu
    sed -i '1001,1500s/ 26/ 27/' a.cu && record Nudge a.cu
    for n in $(seq 150); do sed -i "${n}s/ 32/ 128/" b.cu; record "small $n" b.cu; done
    echo 'k0 8' >>b.cu)");
  browse("scale.js", "");
}

TEST_F(Report, LinksOutliveNewParametersAndTellNamesakesApart) {
  use_stand_in();
  const std::string twins = "_Z4twinv 12\n_Z4twinv 14\n";
  for (const char* kernels : {"_Z4blurPf 32\n_Z4gonePf 20\n", "_Z4blurPfi 32\n_Z4gonePf 20\n", "_Z4blurPfl 40\n"}) {
    write("a.cu", kernels + twins);
    commit("change");
    compile("-c a.cu");
    ok("test -e ../older.html || regblame report -o ../older.html");
  }
  browse("links.js", "../older.html");
}

TEST_F(Report, EachRiseNamesItsMetricAndWhatItCost) {
  const auto set = [&](const std::string& source, const std::string& subject) {
    write("a.cu", source);
    commit(subject);
    compile("-c a.cu");
  };
  const auto tiled = [](const std::string& size) {
    return "__global__ void tiled(float* p) { volatile __shared__ float s[" + size + "]; s[1] = *p; }\n";
  };
  const auto paired = [](const std::string& on) {
    return "#define ONE " + on + "\n" + kernel("apart", 8) + "#define TWO " + on + "\n" +
           kernel("paired", "(ONE && TWO ? 60 : 8)");
  };
  set(kernel("capped", 8) + tiled("16") + paired("0"), "start");
  set(kernel("capped", 100, "__launch_bounds__(1024)") + tiled("16") + paired("0"), "Spill");
  set(kernel("capped", 100, "__launch_bounds__(768)") + tiled("12000") + paired("1"), "Loosen");
  ok("regblame bisect paired");
  browse("metrics.js", "");
}

TEST_F(Report, FiveThousandKernelsAndManyStepsCanBeSortedFilteredAndClicked) {
  use_stand_in();
  write("regblame.toml", "[[budget]]\nregisters = 48\nlevel = 'warn'\n");
  ok("seq -f 'k%g 32' 5000 >a.cu && regblame-launch nvcc -c a.cu && for n in $(seq 0 119); do\n"
     "echo \"busy $((10 + n * 7 % 20))\" \"\" >b.cu; git add -A; git commit -qm \"step $n\"; regblame-launch nvcc -c "
     "b.cu; done");
  ok("sed -i 's/^k4999 32/k4999 64/' a.cu && regblame-launch nvcc -c a.cu");
  const std::string subject = "</script><img src=x> /*data*/";
  commit(subject);
  browse("volume.js", subject);
}

}  // namespace
}  // namespace regblame::test
