// Whatever a compile read counts, however it is disguised; and the state that it was made in is the whole state.

#include "tests/support/sandbox.hpp"

namespace regblame::test {
namespace {

class Inputs : public Sandbox {
 protected:
  void build(const std::string& flags = "") { ok("regblame-launch nvcc -arch=sm_80 -cubin a.cu " + flags); }
  std::vector<json> basis(const std::string& revision = "") {
    return each(ask("show " + revision)["kernels"], "basis");
  }
  void write_source(const std::string& header) { write("a.cu", "#include \"" + header + "\"\n" + kernel("k", "SIZE")); }

  /// Runs `script` once the device code has been made.
  void build_while(const std::string& script) {
    write("../host", "#!/bin/sh\ncase \"$*\" in *cudafe1.cpp*) sleep 0.05; " + script + " ;; esac\nexec g++ \"$@\"\n");
    ok("chmod +x ../host");
    compile("-ccbin ../host a.cu");
  }
};

TEST_F(Inputs, WhatASystemHeaderPragmaHidesFromMmdCounts) {
  write("lib/api.h", "#pragma GCC system_header\n#include \"size.h\"\n");
  write("lib/size.h", "#define SIZE 10\n");
  write_source("api.h");
  commit("start");
  compile("-Ilib -MMD a.cu");
  EXPECT_THAT(basis("HEAD"), ElementsAre("measured"));
  write("lib/size.h", "#define SIZE 40\n");
  EXPECT_THAT(basis(), IsEmpty());
}

TEST_F(Inputs, SoDoesAHeaderThatOnlyOneArchitecturesDeviceCodeIncludes) {
  write("old.h", "#define SIZE 10\n");
  write("a.cu", "#if __CUDA_ARCH__ == 800\n#include \"old.h\"\n#else\n#define SIZE 4\n#endif\n" + kernel("k", "SIZE"));
  ok("regblame-launch nvcc -gencode arch=compute_80,code=sm_80 -gencode arch=compute_90,code=sm_90 -c a.cu");
  write("old.h", "#define SIZE 40\n");
  EXPECT_THAT(basis(), IsEmpty());
}

TEST_F(Inputs, ANameThatOnlyALineDirectiveGivesIsNoMissingFile) {
  write("a.cu", "#line 1 \"templates/kernel.cu.jinja\"\n" + kernel("k", 20));
  commit("start");
  build();
  EXPECT_EQ(registers("k", "HEAD"), bare_registers("a.cu"));
}

TEST_F(Inputs, AFileOrDirectoryThatMovesBehindALinkIsFollowed) {
  simulate_nvcc();
  write("include/size.h", "#define SIZE 10\n");
  write_source("include/size.h");
  commit("start");
  build();
  for (const char* move :
       {"git mv include real && ln -s real include", "git mv real/size.h real/n.h && ln -s n.h real/size.h"}) {
    ok(move);
    commit("move");
    build();
    EXPECT_THAT(basis("HEAD"), ElementsAre("measured")) << move;
    ok("echo '// a remark' >> include/size.h");
    EXPECT_THAT(basis(), IsEmpty()) << move;
  }
}

TEST_F(Inputs, ADirectoryOrLinkThatIsSwappedDuringTheCompileIsNoticed) {
  write("one/size.h", "#define SIZE 10\n");
  write("two/size.h", "#define SIZE 40\n");
  write_source("chosen/size.h");
  ok("ln -s one chosen");
  for (const char* swap : {"ln -sfn two chosen", "mv two old; mv one two"}) {
    build_while(swap);
    EXPECT_THAT(ask("show")["unmeasured"].at(0)["reason"], HasSubstr("changed during")) << swap;
  }
}

TEST_F(Inputs, AFileThatWasCommittedWithCrlfMatchesItsCommits) {
  simulate_nvcc();
  write("a.cu", replace_all(kernel("k", 20), "\n", "\r\n"));
  commit("start");
  write(".gitattributes", "* text=auto\n");
  commit("attributes");
  build();
  EXPECT_THAT(basis("HEAD"), ElementsAre("measured"));
  ok("printf '// a remark\\r\\n' >> a.cu");
  build();
  commit("edit");
  EXPECT_THAT(basis("HEAD"), ElementsAre("measured"));
}

TEST_F(Inputs, ALibraryInAnotherEnvironmentIsTheCauseAndNotAComment) {
  simulate_nvcc();
  write("../old/torch/include/size.h", "#define SIZE 10\n");
  write("../new/torch/include/size.h", "#define SIZE 40\n");
  write_source("size.h");
  commit("start");
  build("-I../old/torch/include");
  ok("echo '// a remark' >> a.cu");
  commit("remark");
  build("-I../new/torch/include");
  EXPECT_EQ(ask("blame")["findings"].at(0)["commit"], nullptr);
  EXPECT_THAT(ask("blame")["findings"].at(0)["differences"]["generated"], ElementsAre(HasSubstr("new/torch")));
}

TEST_F(Inputs, ABuildFileThatIsNotAddedYetIsPartOfTheStateAndAStrayOneIsNot) {
  simulate_nvcc();
  write("a.cu", kernel("k", "SIZE"));
  write("Makefile",
        "SIZE = 10\n-include flags.mk\nall:\n\tregblame-launch nvcc -arch=sm_80 -DSIZE=$(SIZE) -cubin a.cu\n");
  const std::string base = commit("start");
  write("flags.mk", "SIZE = 60\n");
  ok("make");
  EXPECT_THAT(basis(base), ElementsAre("assumed"));
  EXPECT_THAT(sh("regblame doctor").out, HasSubstr("flags.mk is part of the build"));
  commit("add it");
  EXPECT_THAT(basis("HEAD"), ElementsAre("measured"));
  EXPECT_EQ(ask("check --base HEAD~", 2)["passed"], false);

  ok("echo '// a remark' >> a.cu && git commit -qam remark && mkdir notes && touch Makefile.old scratch.py "
     "notes/Makefile && make");
  EXPECT_THAT(basis("HEAD"), ElementsAre("measured"));
}

TEST_F(Inputs, AShellScriptThatRunsTheCompilerIsABuildFile) {
  write("a.cu", kernel("k", "SIZE"));
  write("go.sh", "regblame-launch nvcc -arch=sm_80 -DSIZE=10 -cubin a.cu\n");
  write("plot.sh", "gnuplot\n");
  ok("git add -A && sh go.sh && echo exit >> plot.sh");
  EXPECT_THAT(basis(), ElementsAre("measured"));
  ok("sed -i s/10/40/ go.sh");
  EXPECT_THAT(basis(), ElementsAre("assumed"));
}

TEST_F(Inputs, ASubmoduleCommitThatIsNotFetchedIsUnknownUntilItIs) {
  simulate_nvcc();
  write("../library/k.cu", kernel("k", 10));
  ok("cd ../library && git init -q && git add . && git commit -qm start");
  ok("git submodule add -q \"$HOME/../library\" lib && git commit -qm start && git clone -q --recurse-submodules . "
     "../me");
  write("../library/k.cu", kernel("k", 40));
  ok("git -C ../library commit -qam grow && git -C lib pull -q");
  const std::string bump = commit("bump");
  const std::string build = "regblame-launch nvcc -arch=sm_80 -cubin lib/k.cu";
  ok("cd ../me && " + build + " && git -c fetch.recurseSubmodules=no pull -q");
  EXPECT_THAT(ask("-C ../me check HEAD --base HEAD~", 2)["unmeasured"].at(0)["reason"], HasSubstr("not fetched"));
  ok("cd ../me && regblame blame && git submodule -q update && " + build);
  EXPECT_EQ(ask("-C ../me blame")["findings"].at(0)["commit"], bump);
}

}  // namespace
}  // namespace regblame::test
