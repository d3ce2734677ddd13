#include "toolchains/command.hpp"

#include <gmock/gmock.h>

#include "tests/support/random.hpp"
#include "toolchains/nvcc/options.hpp"
#include "toolchains/nvcc/toolchain.hpp"

namespace regblame::toolchains::nvcc {
namespace {

using testing::ElementsAre;

CompileCommand parsed(const std::string& line) {
  const CommandContext context{
      [](const std::string& path) { return path.starts_with('/') ? path : (path == "." ? "/p" : "/p/" + path); },
      [](const std::string&) { return "-optf again"; }, [](const std::string&) { return ""; }};
  return parse_nvcc(split_words(line), context);
}

TEST(NvccCommand, TheOptionTableIsSorted) {
  EXPECT_TRUE(std::ranges::is_sorted(nvcc_options(), {}, &OptionRow::name));
}

TEST(NvccCommand, EverySpellingOfAnOptionGivesTheSameFlags) {
  for (const char* line :
       {"-Iinc -DX=1 -O3 -maxrregcount=32 -c a.cu",
        "-I inc -D X=1 -O 3 -maxrregcount 32 -Wall -t0 -Xptxas -v -Xcompiler -Wall,-Wextra -c a.cu -o b.o",
        "--include-path=inc --define-macro X=1 --optimize=3 --maxrregcount 32 -Werror all-warnings -MD -MT x --compile "
        "a.cu"}) {
    EXPECT_THAT(parsed(line).flags, ElementsAre("-I/p/inc", "-DX=1", "-O3", "-maxrregcount=32")) << line;
    EXPECT_THAT(parsed(line).sources, ElementsAre("/p/a.cu"));
  }
}

TEST(NvccCommand, ResourceUsageIsAddedOnlyWhereDeviceCodeIsLinked) {
  for (const char* line : {"-c a.cu", "-dc a.cu", "-rdc=true -c a.cu", "-dlto -dc a.cu", "-ptx a.cu", "a.cu"}) {
    EXPECT_THAT(toolchain().report_flags(parsed(line), "nvcc", {}), ElementsAre("-Xptxas=-v")) << line;
  }
  EXPECT_THAT(toolchain().report_flags(parsed("a.o b.o"), "nvcc", {}), ElementsAre("-Xptxas=-v", "-Xnvlink=-v"));
  for (const char* line : {"-dlink a.o", "-rdc=true a.cu"})
    EXPECT_THAT(toolchain().report_flags(parsed(line), "nvcc", {}), ElementsAre("-Xptxas=-v", "--resource-usage"))
        << line;
}

TEST(NvccCommand, OnlyDeviceSourcesCount) {
  EXPECT_THAT(parsed("-c host.cpp").sources, ElementsAre());
  EXPECT_THAT(parsed("-x cu -c host.cpp -march=native").sources, ElementsAre("/p/host.cpp"));
  EXPECT_THAT(parsed("-march=native -lineinfo -lcublas").flags, ElementsAre("-march=native", "-lineinfo"));
  EXPECT_EQ(parsed("-E a.cu -c").product, Product::nothing);
  EXPECT_EQ(parsed("-MD -c a.cu -o out/x.o").depfile, "/p/out/x.d");
}

TEST(NvccCommand, OptionsFilesThatIncludeEachOtherAreRefused) {
  EXPECT_THROW(parsed("-optf again"), std::runtime_error);
}

TEST(NvccCommand, FlagsAreTheSameInEveryCheckout) {
  EXPECT_THAT(portable_flags({"-I/home/a/p/src", "-I/home/a/p/build/gen", "-I/home/a/p2/x/y", "-DDATA=\"/home/a/p/d\"",
                              "-isystem=/cuda/include", "-DHALF=1/2"},
                             {"/home/a/p", "/home/a/p/build", "/cuda"}),
              ElementsAre("-I./src", "-I<build>/gen", "-I<outside>/x/y", "-DDATA=\"./d\"", "-isystem=<toolkit>/include",
                          "-DHALF=1/2"));
}

TEST(NvccCommand, ReadingItsOwnFlagsAgainChangesNothing) {
  test::Random random(2);
  for (int round = 0; round < 500; ++round) {
    std::string line;
    for (int word = 0; word < 8; ++word) {
      const OptionRow& option = nvcc_options()[random.below(nvcc_options().size())];
      if (option.name != "-optf")
        line += std::string(option.name) +
                (option.attach == Attach::none ? "" : random.one_of({"=", " "}) + random.text("abc1", 4)) + " ";
    }
    const Strings flags = parsed(line).flags;
    EXPECT_EQ(parsed(join(flags, " ")).flags, flags) << line;
  }
}

TEST(Headers, ALibraryThatLiesBesideTheSystemsOrTheToolkitsIsAnInput) {
  const Directories directories{"/project", "/project/build", "/opt/env"};
  for (const char* directory : {"/usr/include", "/usr/include/c++/12/bits", "/usr/include/aarch64-linux-gnu/sys",
                                "/usr/lib/gcc/x/12/include", "/opt/env/targets/x86_64-linux/include/cccl/cub"})
    EXPECT_TRUE(is_system_directory(directory, directories, true)) << directory;
  for (const char* directory :
       {"/usr/include/eigen3", "/usr/local/include", "/usr/lib/python3/dist-packages/torch/include",
        "/opt/env/include/cutlass", "/opt/env/lib/python3.12/site-packages/torch/include", "/project/include"})
    EXPECT_FALSE(is_system_directory(directory, directories, true)) << directory;
}

TEST(Depfile, AnyListOfPathsComesBack) {
  test::Random random(3);
  for (int round = 0; round < 500; ++round) {
    Strings paths;
    std::string text = "out\\ put.o :";
    for (std::size_t left = 1 + random.below(5); left > 0; --left) {
      const std::string& path = paths.emplace_back(random.text("ab/. #$\xff", 12));
      text += random.one_of({" ", " \\\n  ", " \\\r\n"}) +
              replace_all(replace_all(replace_all(path, " ", "\\ "), "#", "\\#"), "$", "$$");
    }
    EXPECT_EQ(parse_depfile(text + random.one_of({"", "\n", "\n\nphony.h:\n"})), paths) << text;
  }
}

TEST(ShellWords, AnyWordSurvivesQuoting) {
  test::Random random(4);
  for (int round = 0; round < 500; ++round) {
    const Strings words{random.text("a '\"\\$\n;", 8), random.text("a '\"\\$\n;", 8)};
    EXPECT_EQ(split_words(shell_word(words[0]) + " " + shell_word(words[1])), words);
  }
}

}  // namespace
}  // namespace regblame::toolchains::nvcc
