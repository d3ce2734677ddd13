// In none of these does a build fail or hang, lose a record, or pass over its budget.

#include <sqlite3.h>
#include <sys/socket.h>

#include <thread>

#include "protocol/framing.hpp"
#include "system/socket.hpp"
#include "tests/support/sandbox.hpp"

namespace regblame::test {
namespace {

class Faults : public Sandbox {
 protected:
  Faults() {
    use_stand_in();
    environment_["REGBLAME_MAX_REGISTERS"] = "64";
  }

  /// Two compiles within the budget and one over it. Returns their warnings.
  Strings build(const std::string& prefix = "") {
    Strings warnings;
    for (const int count : {8, 65, 16}) {
      const std::string name = "k" + std::to_string(++compiles_);
      write(name + ".cu", name + " " + std::to_string(count) + "\n");
      const system::Outcome outcome = sh(prefix + " regblame-launch nvcc -c " + name + ".cu");
      EXPECT_EQ(outcome.status, count > 64 ? 1 : 0) << outcome.err;
      std::ranges::copy_if(split(outcome.err, "\n"), std::back_inserter(warnings),
                           [](const std::string& line) { return contains(line, "warning"); });
    }
    return warnings;
  }
  std::size_t recorded() { return ask("show")["kernels"].size(); }

  std::unique_ptr<sqlite3, decltype(&sqlite3_close)> opened_with(const char* sql) {
    sqlite3* database = nullptr;
    sqlite3_open((project_ / ".git/regblame/history.db").c_str(), &database);
    EXPECT_EQ(sqlite3_exec(database, sql, nullptr, nullptr, nullptr), SQLITE_OK);
    return {database, sqlite3_close};
  }

  std::size_t compiles_ = 0;
};

TEST_F(Faults, TheDaemonIsKilledAndFrozenUnderLoad) {
  EXPECT_THAT(ok("REGBLAME_BIN=" + shell_word(REGBLAME_BIN_DIR) + " \"$SOURCES/scripts/soak\" 20"),
              HasSubstr("none lost"));
}

TEST_F(Faults, AFrozenDaemonCostsOneWaitAndIsUsedAgainOnceItThaws) {
  const json daemon = ask("daemon start");
  const std::string socket = daemon["socket"];
  ok("kill -STOP " + daemon["pid"].dump());
  EXPECT_THAT(build(), IsEmpty());
  // The kernel lists each connection that the daemon has not taken yet, and the socket itself.
  EXPECT_EQ(ok("grep -c " + shell_word(socket) + " /proc/net/unix"), "2\n");
  ok("kill -CONT " + daemon["pid"].dump() + "; while ls $XDG_RUNTIME_DIR/*/*.stalled; do sleep 0.05; done");
  EXPECT_EQ(recorded(), 3);
  EXPECT_EQ(ask("daemon status")["pid"], daemon["pid"]);
}

TEST_F(Faults, AStaleSocketIsReplaced) {
  const json killed = ask("daemon start")["pid"];
  ok("kill -KILL " + killed.dump());
  EXPECT_THAT(build(), IsEmpty());
  EXPECT_THAT(ask("daemon status")["pid"], testing::AllOf(Not(nullptr), Not(killed)));
  EXPECT_EQ(recorded(), 3);
}

TEST_F(Faults, ADaemonOfAnotherVersionIsPassedOver) {
  const system::Descriptor listener = system::listen_on(ask("daemon status")["socket"].get<std::string>());
  std::thread other([&] {
    while (const system::Descriptor client{::accept(listener.get(), nullptr, nullptr)}) {
      system::receive(client.get(), protocol::header_size);
      system::send_all(client.get(), std::string("RGB\x01\0\0\0\0", 8));
    }
  });
  EXPECT_THAT(build(), IsEmpty());
  EXPECT_EQ(recorded(), 3);
  ::shutdown(listener.get(), SHUT_RDWR);
  other.join();
}

TEST_F(Faults, TheDatabaseOrTheRepositoryIsDeletedUnderIt) {
  build();
  ok("rm -r .git/regblame");
  EXPECT_THAT(build(), IsEmpty());
  EXPECT_EQ(recorded(), 3);
  EXPECT_EQ(sh("STAND_IN_DURING='rm -rf .git' regblame-launch nvcc -c k2.cu").status, 1);
  EXPECT_FALSE(exists(".git"));
}

TEST_F(Faults, ASocketDirectoryThatIsNotPrivateIsNotUsedAndALongTmpdirIsFine) {
  ok("mkdir -m 777 $XDG_RUNTIME_DIR/regblame-$(id -u)");
  environment_["TMPDIR"] += "/" + std::string(200, 'x');
  ok("mkdir $TMPDIR");
  EXPECT_THAT(build(), IsEmpty());
  EXPECT_EQ(recorded(), 3);
  EXPECT_EQ(ok("ls $XDG_RUNTIME_DIR/*; rmdir $XDG_RUNTIME_DIR/* && touch $XDG_RUNTIME_DIR/regblame-$(id -u)"), "");
  EXPECT_THAT(build(), IsEmpty());
  EXPECT_EQ(recorded(), 6);
}

TEST_F(Faults, AScratchDirectoryIsMadeOnlyForACompileThatWritesToIt) {
  write("a.cu", "a 8\n");
  const std::string compile = "STAND_IN_DURING='ls -d $TMPDIR/regblame-* > seen' regblame-launch nvcc -c a.cu";
  sh(compile);
  EXPECT_THAT(read("seen"), HasSubstr("/regblame-"));
  sh(compile + " -MD -MF a.d");
  EXPECT_EQ(read("seen"), "");
  EXPECT_EQ(ok("ls $TMPDIR | grep regblame; true"), "");
}

TEST_F(Faults, WithNoRoomForAScratchDirectoryTheBudgetStillHolds) {
  if (sh("unshare -rm mount -t tmpfs tmpfs $TMPDIR").status != 0) GTEST_SKIP() << "needs a mount namespace";
  write("b.cu", "b 65\n");
  write("full.sh",
        "mount -t tmpfs -o nr_inodes=1 tmpfs $TMPDIR && REGBLAME_NO_DAEMON=1 regblame-launch nvcc -c b.cu\n");
  const auto outcome = sh("unshare -rm bash full.sh");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("65"));
}

TEST_F(Faults, AnotherUserCanNeitherReachTheSocketNorPlantOne) {
  if (::geteuid() != 0) GTEST_SKIP() << "only root can play another user";
  const std::string socket = ask("daemon start")["socket"];
  ok("chmod 1777 $XDG_RUNTIME_DIR");
  const std::string as_other = "setpriv --reuid=65534 --regid=65534 --clear-groups ";
  EXPECT_NE(sh(as_other + "test -e " + socket).status, 0);
  ok("regblame daemon stop && rm -r $XDG_RUNTIME_DIR/* && " + as_other + "mkdir -m 700 $XDG_RUNTIME_DIR/regblame-0");
  EXPECT_THAT(build(), IsEmpty());
  EXPECT_EQ(ok("ls $XDG_RUNTIME_DIR/*"), "");
  EXPECT_THAT(sh("regblame daemon start").err, HasSubstr("not a directory private to this user"));
}

TEST_F(Faults, ALockedDatabaseGivesOneWarningAndTheSpoolIsTakenInLater) {
  build();
  auto lock = opened_with("BEGIN EXCLUSIVE");
  EXPECT_THAT(build(), ElementsAre(HasSubstr("spooled")));
  lock.reset();
  EXPECT_EQ(recorded(), 6);
}

TEST_F(Faults, SoDoAFullDiskAndAReadOnlyOne) {
  if (sh("unshare -rm mount -t tmpfs tmpfs $TMPDIR").status != 0) GTEST_SKIP() << "needs a mount namespace";
  write("a.cu", "a 8\n");
  write("b.cu", "b 65\n");
  write("disk.sh",
        "mkdir -p ../disk && mount -t tmpfs -o size=1m tmpfs ../disk && export REGBLAME_DB=../disk/history.db "
        "REGBLAME_NO_DAEMON=1\n"
        "regblame-launch nvcc -c a.cu && eval \"$1\"\nfor _ in 1 2; do regblame-launch nvcc -c b.cu; echo status $?; "
        "done 2>&1\n"
        "eval \"$2\" && regblame show --format csv\n");
  for (const char* trouble : {"'cat /dev/zero > ../disk/filler' 'rm ../disk/filler'",
                              "'mount -o remount,bind,ro ../disk' 'mount -o remount,bind,rw ../disk'"}) {
    const Strings lines = split(ok(std::string("unshare -rm bash disk.sh ") + trouble), "\n");
    EXPECT_THAT(lines, Contains(HasSubstr("spooled")).Times(1)) << trouble;
    EXPECT_THAT(lines, Contains("status 1").Times(2));
    EXPECT_THAT(lines, Contains(testing::StartsWith("b,b,b.cu")));
  }
}

TEST_F(Faults, ADamagedDatabaseIsSetAsideAndNeverOverwritten) {
  const std::string damaged(5000, 'x');
  write(".git/regblame/history.db", damaged);
  EXPECT_THAT(build(), ElementsAre(HasSubstr("set aside")));
  EXPECT_EQ(recorded(), 3);
  EXPECT_EQ(ok("cat .git/regblame/history.db.damaged-*[0-9]"), damaged);
}

TEST_F(Faults, ANewerSchemaIsRefusedUntouched) {
  build("REGBLAME_NO_DAEMON=1");
  opened_with("PRAGMA user_version = 99");
  const std::string bytes = read(".git/regblame/history.db");
  EXPECT_THAT(build(), ElementsAre(HasSubstr("newer regblame")));
  EXPECT_THAT(sh("regblame show").err, HasSubstr("upgrade regblame"));
  EXPECT_EQ(read(".git/regblame/history.db"), bytes);
}

TEST_F(Faults, AMalformedMessageIsRefusedAndTheDaemonGoesOn) {
  const json daemon = ask("daemon start");
  const auto refusal_of = [&](const std::string& bytes) {
    const system::Descriptor socket = system::connect_to(daemon["socket"].get<std::string>());
    system::set_patience(socket.get(), std::chrono::seconds(30));
    system::send_all(socket.get(), bytes);
    const std::size_t size = protocol::body_size(system::receive(socket.get(), protocol::header_size));
    return std::get<protocol::Refusal>(protocol::parse_reply(system::receive(socket.get(), size))).message;
  };
  EXPECT_THAT(refusal_of("RGB\x04\xff\xff\xff\xff"), HasSubstr("limit of 256 MiB"));
  EXPECT_THAT(refusal_of(std::string("RGB\x04\0\0\1\0", 8) + std::string(65536, '\x81')),
              HasSubstr("nested too deeply"));
  EXPECT_THAT(refusal_of(protocol::frame(protocol::Request{protocol::Query{"\x01"}})), HasSubstr("malformed"));
  EXPECT_EQ(ask("daemon start")["pid"], daemon["pid"]);
}

TEST_F(Faults, OversizedFilesAreRefusedUnderAMemoryAndTimeCap) {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
  GTEST_SKIP() << "a sanitizer cannot start under a cap on address space";
#endif
  ok("truncate -s 20G huge");
  const auto error_of = [&](const std::string& command) {
    return sh("ulimit -v 200000 -t 20; regblame " + command).err;
  };
  EXPECT_THAT(error_of("inspect huge"), HasSubstr("limit of 1024 MiB"));
  EXPECT_THAT(error_of("import huge"), HasSubstr("limit of 200 MiB"));
  ok("mv huge regblame.toml");
  EXPECT_THAT(error_of("check"), HasSubstr("limit of 4 MiB"));
  write("regblame.toml", "a = " + std::string(1'000'000, '['));
  EXPECT_THAT(error_of("check"), HasSubstr("nested"));
}

TEST_F(Faults, BytesThatAreNotUtf8PassThrough) {
  write("caf\xe9.cu", "k 8\n");
  commit("start");
  EXPECT_EQ(sh("STAND_IN_DURING='printf \"\\377\\n\" >&2' regblame-launch nvcc -c caf*.cu").err, "\xff\n");
  EXPECT_THAT(ok("regblame show HEAD"), HasSubstr("caf\xe9.cu"));
  EXPECT_EQ(ask("show HEAD")["kernels"].at(0)["source"], "caf\xef\xbf\xbd.cu");
}

TEST_F(Faults, GcDropsOnlyWhatNoRefOrRecentWorkCanReach) {
  for (const int count : {8, 16, 24, 32}) {
    write("a.cu", "k " + std::to_string(count) + "\n");
    ok("regblame-launch nvcc -c a.cu");
    if (count == 8) commit("start");
    if (count == 16) ok("git stash -q");
  }
  EXPECT_EQ(ask("gc")["dropped"], 0);
  EXPECT_EQ(ask("gc --keep-days 0 --dry-run")["dropped"], 1);
  EXPECT_EQ(ask("gc --keep-days 0")["kept"], 3);
  EXPECT_EQ(registers("k", "HEAD") + registers("k", "stash") + registers("k"), 8 + 16 + 32);
  EXPECT_EQ(ask("gc --keep-days 0")["dropped"], 0);
}

class Mishaps : public Sandbox {
 protected:
  Mishaps() {
    use_stand_in();
    environment_["REGBLAME_NO_DAEMON"] = "1";
    for (const char* registers : {"20", "30", "40"}) {
      write("a.cu", std::string("k ") + registers + "\n");
      commit(registers);
    }
    compile("-c a.cu");
  }
};

TEST_F(Mishaps, ADamagedRowIsLeftOutAndToldOfUntilItIsRemoved) {
  ok("regblame bisect k && LC_ALL=C sed -i 's/\"signatures\"/\"signaturez\"/' .git/regblame/history.db");
  const system::Outcome shown = sh("regblame show");
  EXPECT_EQ(shown.status, 0);
  EXPECT_THAT(shown.err, HasSubstr("1 damaged row"));
  ok("regblame gc");
  EXPECT_EQ(sh("regblame show").err, "");
}

TEST_F(Mishaps, AFullDiskIsNotRememberedAgainstACommit) {
  EXPECT_NE(sh("STAND_IN_DURING='echo a.ii: No space left on device >&2; exit 1' regblame backfill HEAD").status, 0);
  ok("regblame backfill HEAD");
  EXPECT_EQ(registers("k", "HEAD~"), 30);
}

TEST_F(Mishaps, TheScratchCheckoutOfAKilledSearchGoesWithTheNext) {
  const std::string scratch = "ls -d $TMPDIR/regblame-scratch-*";
  ok("STAND_IN_DURING=\"touch $HOME/began; sleep 1\" regblame bisect k & until [ -e $HOME/began ]; do sleep 0.02; "
     "done; "
     "regblame gc; " +
     scratch + " && kill -KILL $!; wait; " + scratch);
  ok("regblame bisect k");
  EXPECT_NE(sh(scratch).status, 0);
}

}  // namespace
}  // namespace regblame::test
