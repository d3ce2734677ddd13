// The report, in headless Chromium. What is done there is in tests/browser/.

#include "tests/support/sandbox.hpp"

namespace regblame::test {
namespace {

class Report : public Sandbox {
 protected:
  void SetUp() override {
    if (sh("command -v chromium && command -v node").status != 0) GTEST_SKIP() << "needs chromium and node on PATH";
  }

  void browse(const std::string& script, const std::string& argument) {
    ok("regblame report -o ../page.html && TMPDIR=$XDG_RUNTIME_DIR node \"$SOURCES\"/tests/browser/" + script +
       " ../page.html " + core::shell_word(argument));
  }
};

TEST_F(Report, ATeamFindsWhatBlameSaysByClicksAndKeys) {
  const auto set = [&](int merged, int gapped, const std::string& body = "") {
    write("a.cu",
          core::replace_all(kernel("merged", merged), "float v[n];", "float v[n];" + body) + kernel("gapped", gapped));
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
