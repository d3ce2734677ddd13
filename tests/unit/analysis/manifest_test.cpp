// From what a build compiled to its manifest.

#include "analysis/gate/manifest.hpp"

#include <gmock/gmock.h>

#include "analysis/exchange/annotations.hpp"
#include "analysis/source/shadowing.hpp"
#include "tests/support/random.hpp"

namespace regblame::analysis {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

Record compile_of(const std::string& output, const std::string& flag, std::int64_t registers) {
  static std::int64_t time = 0;
  Record record;
  Measurement& m = record.measurement;
  m.time = ++time;
  m.source = "a.cu";
  m.inputs = TextList({"a.cu"});
  m.output = output;
  m.flags = TextList({flag});
  m.kernel_set = registers;
  Kernel& kernel = record.kernels.emplace_back();
  kernel.symbol = "k";
  kernel.arch = "sm_80";
  kernel[metric::registers] = registers;
  return record;
}

Record killed(Record record) {
  record.measurement.content = unmatchable;
  record.measurement.problem = "killed";
  return record;
}

TEST(Manifest, ALinkTakesThePlaceOfItsCompileAndTheWorstLinkCounts) {
  Record compile = compile_of("a.o", "-rdc", 200);
  compile.measurement.stage = Stage::before_link;
  const Kernels kernels =
      kernels_in(manifest_of({compile, compile_of("a.o", "-rdc", 90), compile_of("a.o", "-rdc", 40)}));
  ASSERT_EQ(kernels.size(), 1);
  EXPECT_EQ(kernels[0][metric::registers], 90);
}

TEST(Manifest, AKilledCompileLeavesItsUnitUnmeasuredUnlessItWasTriedAgain) {
  EXPECT_EQ(manifest_of({compile_of("b.o", "-O3", 20), killed(compile_of("a.o", "-O3", 20))}).unmeasured.size(), 1);
  EXPECT_THAT(manifest_of({killed(compile_of("a.o", "-O3", 20)), compile_of("a.o", "-O3", 20)}).unmeasured, IsEmpty());
}

TEST(Manifest, EachWayToBuildASourceIsComparedWithItselfAlsoInARenamedTarget) {
  Manifest base = manifest_of({compile_of("old.o", "-DFLOAT", 20), compile_of("double.o", "-DDOUBLE", 90)});
  Manifest head = manifest_of({compile_of("new.o", "-DFLOAT", 60), compile_of("double.o", "-DDOUBLE", 90)});
  name_variants(base, head);
  EXPECT_EQ(drop_unchanged(base, head), 1);
  const std::vector<Change> changes = compare_manifests(base, head, {}, {}).changes;
  ASSERT_EQ(changes.size(), 1);
  EXPECT_EQ(changes[0].before.value()[metric::registers], 20);
  EXPECT_EQ(changes[0].after.value().variant, "new.o");
}

TEST(Manifest, AnArchitectureThatTheSameFlagsDidNotGiveIsUnknown) {
  Record before = compile_of("a.o", "-arch=native", 20);
  Record after = compile_of("a.o", "-arch=native", 90);
  before.measurement.architectures = TextList({"sm_80"});
  after.measurement.architectures = TextList({after.kernels[0].arch = "sm_90"});
  EXPECT_THAT(compare_manifests(manifest_of({before}), manifest_of({after}), {}, {}).unmeasured_before,
              ElementsAre(testing::Field(&Unknown::reason, "it was not built for sm_90")));
}

TEST(Manifest, ACleanBuildComesBackFromItsLine) {
  const CleanBuild build{.key = {1, 2},
                         .environment = {3, 4},
                         .measurements = {{5, 6}},
                         .launches = {{{5, 6}, "k\xff", {{256, std::nullopt}, {32, 1024}}}}};
  Annotations read;
  add_annotation(read, annotation_of(build));
  ASSERT_EQ(read.builds.size(), 1);
  EXPECT_EQ(read.builds[0].launches.at(0).sites, build.launches[0].sites);
  EXPECT_EQ(annotation_of(read.builds[0]), annotation_of(build));
}

TEST(HeaderNames, AnIncludeOrAProbeIsFoundAmongAnyOtherLines) {
  test::Random random(5);
  for (int round = 0; round < 2000; ++round) {
    const std::string noise = random.text("ab\"<>/#() \n\r", 40) + "include" + random.text("ab\"<>/ ", 8);
    const HeaderNames names = header_names_in(
        noise + "\n #  include <x/a.h>\r\n#if N > 1 && __has_include(\"b.h\") || __has_include(<y/c.h>)\n" + noise);
    EXPECT_TRUE(names.all.contains("a.h") && names.probed.contains("b.h") && names.probed.contains("c.h")) << noise;
  }
}

}  // namespace
}  // namespace regblame::analysis
