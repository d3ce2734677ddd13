// What users hold: packages, and files that a release wrote.

#include "tests/support/sandbox.hpp"

namespace regblame::test {
namespace {

class Released : public Sandbox {
 protected:
  /// With only that installation on PATH: a CMake project finds it, and an increase is blamed on its commit.
  void expect_main_job_from(const fs::path& prefix) {
    std::string& path = environment_["PATH"];
    path.replace(0, path.find(':'), (prefix / "bin").string());
    write(".gitignore", "build\n");
    write("a.cu", "");
    write("CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.25)
project(p CUDA)
find_package(regblame REQUIRED)
regblame_enable()
add_library(a OBJECT a.cu)
)");
    ok("rm -rf build .git/regblame && cmake -B build -G Ninja -DCMAKE_CUDA_ARCHITECTURES=80");
    for (const int values : {10, 40}) {
      write("a.cu", kernel("k", values));
      commit("change");
      ok("cmake --build build");
    }
    EXPECT_EQ(ask("blame")["findings"].at(0)["commit"], head());
    EXPECT_THAT(read("build/build.ninja"),
                testing::AllOf(HasSubstr(prefix.string()), Not(HasSubstr(REGBLAME_BUILD_DIR))));
    EXPECT_EQ(ok("readlink /proc/" + ask("daemon status")["pid"].dump() + "/exe && regblame daemon stop >/dev/null"),
              (prefix / "bin/regblamed\n").string());
  }
};

TEST_F(Released, TheDatabaseLockFileAndExportOfVersionOneOpenWhole) {
  ok("cp \"$SOURCES\"/tests/fixtures/version-1/{a.cu,regblame.*} .");
  commit("start");
  const json expected = json::parse(ok("cat \"$SOURCES/tests/fixtures/version-1/kernels.json\""));
  for (const char* load :
       {"mkdir .git/regblame && cp \"$SOURCES/tests/fixtures/version-1/history.db\" .git/regblame",
        "rm -r .git/regblame && regblame import \"$SOURCES/tests/fixtures/version-1/export.jsonl\""}) {
    ok(load);
    const json kernels = ask("show HEAD")["kernels"];
    ASSERT_EQ(kernels.size(), expected.size());
    for (std::size_t at = 0; at < kernels.size(); ++at) {
      for (const auto& [key, value] : expected[at].items()) EXPECT_EQ(kernels[at][key], value) << key;
    }
    EXPECT_EQ(ask("check")["accepted"].size(), 1);
  }
}

TEST_F(Released, FromTheDebAndFromTheTarballItDoesTheMainJob) {
  ok("cd .. && cpack --config " + shell_word(REGBLAME_BUILD_DIR "/CPackConfig.cmake") +
     " -B packages && dpkg-deb -x packages/*.deb deb && mkdir 'moved here' && tar -xf packages/*.tar.gz -C 'moved "
     "here' --strip-components=1");
  EXPECT_THAT(ok("dpkg-deb -f ../packages/*.deb Depends"), testing::AllOf(HasSubstr("git"), HasSubstr("libsqlite3")));
  expect_main_job_from(scratch_.path() / "deb/usr");
  expect_main_job_from(scratch_.path() / "moved here");
  EXPECT_THAT(read("../deb/usr/share/man/man1/regblame.1"), HasSubstr("\\-\\-max\\-compiles"));
  EXPECT_THAT(read("../deb/usr/share/zsh/vendor-completions/_regblame"), HasSubstr("--sweep"));
  EXPECT_EQ(ok("source ../deb/usr/share/bash-completion/completions/regblame; COMP_WORDS=(regblame bisect --max); "
               "COMP_CWORD=2; _regblame; echo $COMPREPLY"),
            "--max-compiles\n");
}

TEST_F(Released, EveryCommandHasHelpWithAnExampleAndAMistakeIsNamed) {
  const std::string overview = ok("regblame --help");
  for (const std::string& name : split("show log diff blame check accept bisect backfill scan explain try "
                                       "occupancy inspect report push pull export import init doctor gc daemon",
                                       " ")) {
    EXPECT_THAT(overview, HasSubstr("  " + name + " "));
    EXPECT_THAT(ok("regblame " + name + " --help"), HasSubstr("Example:\n  regblame " + name));
  }
  EXPECT_THAT(sh("regblame blaem").err, HasSubstr("did you mean 'blame'"));
  for (const char* arguments :
       {"", "show nope", "show --format sarif", "log", "blame --metric speed", "-C nowhere show"})
    EXPECT_EQ(sh(std::string("regblame ") + arguments).status, 2) << arguments;
}

}  // namespace
}  // namespace regblame::test
