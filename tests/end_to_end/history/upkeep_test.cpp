// gc, the spool, and databases that cannot be written: nothing is lost, and nothing is in a compile's way.

#include <sqlite3.h>
#include <unistd.h>

#include "model/digest.hpp"
#include "tests/support/sandbox.hpp"

namespace regblame::test {
namespace {

class Upkeep : public Sandbox {
 protected:
  Upkeep() { use_stand_in(); }

  void record(const std::string& source, int registers, const std::string& prefix = "") {
    write(source, "k " + std::to_string(registers) + "\n");
    commit("change");
    ok(prefix + " regblame-launch nvcc -c " + source);
  }
};

TEST_F(Upkeep, GcKeepsAnotherProjectsHistoryInTheSameRepository) {
  record("one/a.cu", 20, "REGBLAME_ROOT=$PWD/one");
  record("two/a.cu", 30, "REGBLAME_ROOT=$PWD/two");
  environment_["REGBLAME_ROOT"] = project_ / "one";
  EXPECT_EQ(ask("gc --keep-days 0")["dropped"], 0);
}

TEST_F(Upkeep, GcKeepsWhatLiesInASubmoduleThatIsNotCheckedOut) {
  write("../library/k.cu", "k 20\n");
  ok("cd ../library && git init -q && git add . && git commit -qm start");
  ok("git submodule add -q ../library lib && git commit -qm start && regblame-launch nvcc -c lib/k.cu -o k.o");
  ok("echo 'k 30' > lib/k.cu && git -C lib commit -qam grow && git commit -qam bump && git worktree add -q ../other");
  EXPECT_EQ(ask("-C ../other gc --keep-days 0")["dropped"], 0);
}

TEST_F(Upkeep, GcKeepsImportsOfCommitsThatThisCloneLacks) {
  record("a.cu", 20);
  record("a.cu", 30);
  ok("git clone -q --depth 1 \"file://$PWD\" ../shallow && regblame export - | regblame -C ../shallow import -");
  EXPECT_EQ(ask("-C ../shallow gc --keep-days 0")["dropped"], 0);
}

TEST_F(Upkeep, QueriesAnswerWhereTheDatabaseIsAnotherUsers) {
  if (::geteuid() != 0) GTEST_SKIP() << "only root can play another user";
  record("a.cu", 20, "REGBLAME_NO_DAEMON=1");
  write("b.cu", "b 30\n");
  ok("mkdir ../bin && cp $(which regblame regblame-launch regblamed) ../bin && chown -R 65534 .. $XDG_RUNTIME_DIR && "
     "chown -R 0 .git/regblame");
  const std::string as_user =
      "PATH=$PWD/../bin:$PATH REGBLAME_NO_DAEMON=1 setpriv --reuid=65534 --regid=65534 --clear-groups ";
  EXPECT_THAT(ok(as_user + "regblame-launch nvcc -c b.cu 2>&1"), HasSubstr("spooled"));
  EXPECT_THAT(each(json::parse(ok(as_user + "regblame show --json"))["kernels"], "registers"), ElementsAre(30, 20));
}

TEST_F(Upkeep, OneBadSpoolFileBlocksNoOther) {
  ok("mkdir -p .git/regblame/history.db");
  record("a.cu", 20, "REGBLAME_NO_DAEMON=1");
  const std::string spool = ".git/regblame/history.db.spool/";
  write(spool + to_hex(digest_of("\x01")) + ".record", "\x01");
  write(spool + "0.record", "cut short");
  ok("rmdir .git/regblame/history.db && mkdir " + spool + "1.record && mkfifo " + spool + "2.record");
  EXPECT_EQ(registers("k", "HEAD"), 20);
}

TEST_F(Upkeep, WhileAQueryWritesACompileSpoolsAtOnceAndSilently) {
  record("a.cu", 20);
  {
    const system::Descriptor notice = system::share_lock(project_ / ".git/regblame/history.db.writing");
    sqlite3* database = nullptr;
    sqlite3_open((project_ / ".git/regblame/history.db").c_str(), &database);
    ASSERT_EQ(sqlite3_exec(database, "BEGIN EXCLUSIVE", nullptr, nullptr, nullptr), SQLITE_OK);
    // Had it waited to the end of its patience, it would have warned.
    EXPECT_EQ(ok("echo 'k 30' > a.cu && regblame-launch nvcc -c a.cu 2>&1"), "");
    sqlite3_close(database);
  }
  EXPECT_EQ(registers("k"), 30);
}

TEST_F(Upkeep, AQueryThatHangsInGitHoldsUpNoCompile) {
  record("a.cu", 20);
  write("../bin/git",
        "#!/bin/sh\ncase \"$*\" in *ls-tree*) cat \"$TMPDIR/held\" ;; esac\nPATH=${PATH#*:} exec git \"$@\"\n");
  ok("chmod +x ../bin/git && mkfifo $TMPDIR/held && PATH=$PWD/../bin:$PATH; regblame show HEAD & exec 3>$TMPDIR/held\n"
     "echo 'k 30' > a.cu && timeout 60 regblame-launch nvcc -c a.cu 3>&-; status=$?; exec 3>&-; wait; exit $status");
  EXPECT_EQ(registers("k"), 30);
}

TEST_F(Upkeep, PullIntoAPartialCloneTakesAFewRoundTripsHoweverManyPushesThereWere) {
  ok("git config uploadpack.allowFilter true && git config uploadpack.allowAnySHA1InWant true");
  for (int push = 0; push < 8; ++push) {
    record("a.cu", 20 + push);
    ok("regblame push .");
  }
  // The second clone has fetched the ref before, without its files.
  for (const std::string before : {"true", "git fetch -q origin refs/regblame/history:refs/old"}) {
    const std::string trips =
        ok("rm -rf ../job $TMPDIR/trace && git clone -q --filter=blob:none \"file://$PWD\" ../job && cd ../job && " +
           before +
           " && GIT_TRACE=$TMPDIR/trace regblame pull >/dev/null && grep -c 'built-in: git upload-pack' $TMPDIR/trace");
    EXPECT_LE(to_integer(trim(trips)), 3);
    EXPECT_EQ(registers("k", "HEAD~7 -C ../job"), 20);
  }
}

TEST_F(Upkeep, ALogThatAnotherVersionOfNinjaWroteIsLeftAlone) {
  write("a.cu", "k 20\n");
  write("build.ninja",
        "rule cuda\n  depfile = $out.d\n  deps = gcc\n  command = regblame-launch nvcc -MD -MF $out.d -c $in -o "
        "$out\nbuild a.o: cuda a.cu\n");
  // Every Ninja deletes a log of a version that it takes for too old.
  const std::string logs = ok("ninja >/dev/null && sed -i '1s/v[0-9]*/v1/' .ninja_log && cksum .ninja_*");
  sh("regblame doctor; regblame show; regblame scan .");
  EXPECT_EQ(ok("cksum .ninja_*"), logs);
}

TEST_F(Upkeep, ALongHistoryIsReadFromGitWithItsReplacements) {
  record("a.cu", 20);
  record("a.cu", 30);
  const std::string guilty = head();
  ok("for n in $(seq 1100); do printf 'commit refs/heads/main\\ncommitter T <t@example.invalid> 1 +0000\\ndata 0\\n'\n"
     "[ $n != 1 ] || echo 'from refs/heads/main^0'\n"
     "printf 'M 100644 inline NEWS\\ndata <<END\\n%s\\nEND\\n' $n; done | git fast-import --quiet && git reset -q "
     "--hard");
  environment_["REGBLAME_NO_DAEMON"] = "1";
  EXPECT_EQ(ask("blame")["findings"][0]["commit"], guilty);

  // The commit keeps its id, and now changes nothing.
  ok("git replace " + guilty + " $(git commit-tree -m empty -p " + guilty + "^ " + guilty + "^^{tree})");
  EXPECT_EQ(ask("blame")["findings"][0]["commit"], ok("git rev-parse HEAD~1099 | tr -d '\\n'"));
}

TEST_F(Upkeep, ThousandsOfKernelsShareTheirCandidates) {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
  GTEST_SKIP() << "a sanitizer cannot start under a cap on address space";
#endif
  for (const int count : {20, 30}) {
    ok("for n in $(seq 750); do printf 'commit refs/heads/main\\ncommitter T <t@example.invalid> 1 +0000\\ndata 0\\n'\n"
       "[ $n != 1 ] || ! git rev-parse -q --verify HEAD >/dev/null || echo 'from refs/heads/main^0'\n"
       "printf 'M 100644 inline a.cu\\ndata <<END\\nk %s\\nEND\\n' $n; done | git fast-import --quiet && git reset -q "
       "--hard\n"
       "seq -f 'k%g " +
       std::to_string(count) + "' 2000 > a.cu && git commit -qam change && regblame-launch nvcc -c a.cu");
  }
  // Each kernel with a list of its own would take several times this cap.
  EXPECT_EQ(ok("ulimit -v 100000; regblame blame --json | grep -c '^        \"[0-9a-f]*\",*$'"),
            std::to_string(2000 * 751) + "\n");
}

}  // namespace
}  // namespace regblame::test
