#include "analysis/exchange/exchange.hpp"

#include <gmock/gmock.h>

#include "analysis/budget/lock.hpp"
#include "targets/nvidia/cuobjdump.hpp"
#include "targets/nvidia/disassembly.hpp"
#include "tests/support/random.hpp"

namespace regblame::analysis {
namespace {

using testing::HasSubstr;
using testing::Not;

Record any_record(test::Random& random) {
  const auto text = [&] { return random.text("ab %\"\\\xff\x1b", 8); };
  Record record;
  Measurement& m = record.measurement;
  std::tie(m.build, m.source, m.toolchain) = std::tuple(text(), text(), text());
  m.inputs = TextList({m.source});
  m.generated = TextList({generated_entry({}, "/home/someone/lib/config.h")});
  Kernel& kernel = record.kernels.emplace_back();
  std::tie(kernel.symbol, kernel.arch, kernel[metric::registers], kernel[metric::spill_load_bytes]) =
      std::tuple(text(), "sm_80", random.number(255), -random.number(99));
  m.identity = identity_of(m, record.kernels);
  return record;
}

std::string export_of(const Record& record) {
  ExportWriter writer;
  writer.add(record.measurement, record.kernels);
  return writer.finish();
}

TEST(Export, AnyRecordComesBackWithNoAbsolutePathHoweverTheFileWasSaved) {
  test::Random random(13);
  for (int round = 0; round < 100; ++round) {
    const Record record = any_record(random);
    EXPECT_THAT(export_of(record), Not(HasSubstr("/home")));
    const Record back =
        parse_export("\xEF\xBB\xBF" + replace_all(export_of(record), "\n", "\r\n\r\n"), "f").records.at(0);
    EXPECT_EQ(back.kernels, record.kernels);
    EXPECT_EQ(back.measurement.source, record.measurement.source);
  }
}

TEST(Export, ADamagedFileIsRefusedOrKeepsAllThatItHeld) {
  test::Random random(14);
  const Record record = any_record(random);
  for (int round = 0; round < 1000; ++round) {
    try {
      for (Record& back : parse_export(random.damaged(export_of(record)), "f").records) {
        back.measurement.identity = record.measurement.identity;
        EXPECT_EQ(export_of(back), export_of(record));
      }
    } catch (const std::runtime_error& error) {
      EXPECT_THAT(error.what(), testing::ContainsRegex("^f(:[0-9]+:| is) "));
    }
  }
}

TEST(Export, ACutNewerOrDeeplyNestedFileIsRefusedByName) {
  test::Random random(15);
  const std::string whole = export_of(any_record(random));
  const auto refused = [](const std::string& text, const char* why) {
    EXPECT_THAT([&] { parse_export(text, "f"); }, testing::ThrowsMessage<std::runtime_error>(HasSubstr(why)));
  };
  refused(whole.substr(0, whole.rfind('{')), "cut short");
  refused(replace_all(whole, "\"version\":2", "\"version\":4"), "newer regblame");
  refused(replace_all(whole, "\"version\":2", R"("version":"2")"), "f:1: its version is not a number");
  refused(replace_all(whole, "\"toolchain\"", "\"tools\""), ": key 'toolchain' not found");
  refused(std::string(1'000'000, '['), "nested more than 8");
  refused("hello\n", "not a regblame export");
}

TEST(Lock, AnyAllowanceComesBackAndIsWrittenTheSameAgain) {
  test::Random random(16);
  for (int round = 0; round < 100; ++round) {
    Allowance allowance;
    allowance.kernel.symbol = random.text("ab<> \"'\\\n#", 12);
    allowance.kernel[metric::registers] = random.number(255);
    allowance.allowed[limits::min_occupancy].value = static_cast<double>(random.below(48)) / 48;
    const std::vector<Allowance> back = parse_lock(format_lock({allowance}));
    EXPECT_EQ(back.at(0).kernel, allowance.kernel);
    EXPECT_EQ(back[0].allowed.at(limits::min_occupancy).value, allowance.allowed[limits::min_occupancy].value);
  }
}

TEST(Dumps, DamagedOnesGiveNoMoreThanTheyHave) {
  test::Random random(17);
  const std::string dump = "arch = sm_90\n Function k:\n  REG:24 STACK:8 SHARED:2048 CONSTANT[0]:472\n";
  const std::string code =
      "\n.text.k:\n.L_0:\n//## File \"a\", line 4 inlined at \"b\", line 9\n /*0010*/ STL [R1], R0 ; // | 3 |\n "
      "/*0020*/ @P0 BRA `(.L_0) ;\n";
  for (const char* ending : {"\n", "\r\n", "\r"})
    EXPECT_EQ(targets::nvidia::parse_resource_dump(replace_all(dump, "\n", ending)).at(0)[metric::shared_bytes], 1024);
  const targets::nvidia::Instruction store = targets::nvidia::parse_disassembly(code, code, "k").at(0);
  EXPECT_TRUE(store.in_loop);
  EXPECT_EQ(store.live_registers, 3);
  EXPECT_EQ(store.lines, (std::vector<SourceLine>{{"a", 4}, {"b", 9}}));
  for (int round = 0; round < 2000; ++round) {
    for (const Kernel& kernel : targets::nvidia::parse_resource_dump(random.damaged(dump)))
      EXPECT_FALSE(kernel[metric::spill_store_bytes]);
    const std::string damaged = random.damaged(code);
    EXPECT_LE(targets::nvidia::parse_disassembly(damaged, code, "k").size(), lines_of(damaged).size());
  }
}

}  // namespace
}  // namespace regblame::analysis
