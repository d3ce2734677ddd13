// AMD's binaries and remarks, made up here so that every part of them can be varied.

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <random>

#include "analysis/names/name.hpp"
#include "analysis/vocabulary.hpp"
#include "targets/amd/code_object.hpp"
#include "targets/amd/remarks.hpp"
#include "toolchains/hip/toolchain.hpp"

namespace regblame::targets::amd {
namespace {

std::string little_endian(std::uint64_t value, std::size_t size) {
  std::string bytes;
  for (std::size_t at = 0; at < size; ++at) bytes += static_cast<char>(at < 8 ? value >> (8 * at) : 0);
  return bytes;
}

std::string code_object_with(std::string packed) {
  const std::size_t size = packed.size();
  packed.resize((size + 3) / 4 * 4);
  const std::string note =
      little_endian(7, 4) + little_endian(size, 4) + little_endian(32, 4) + std::string("AMDGPU\0\0", 8) + packed;
  const auto section = [](std::uint64_t type, std::uint64_t offset, std::uint64_t length) {
    return little_endian(type == 7 ? 1 : 0, 4) + little_endian(type, 20) + little_endian(offset, 8) +
           little_endian(length, 32);
  };
  const std::string header = std::string("\177ELF\2\1\1") + little_endian(0, 9) + little_endian(3, 2) +
                             little_endian(224, 2) + little_endian(1, 20) + little_endian(64, 12) +
                             little_endian(64, 6) + little_endian(64, 2) + little_endian(3, 2) + little_endian(1, 2);
  return header + section(0, 0, 0) + section(3, 256, 8) + section(7, 264, note.size()) + std::string("\0.note\0\0", 8) +
         note;
}

std::string bundle_of(std::int64_t vgprs) {
  const nlohmann::json metadata{{"amdhsa.kernels", {{{".name", "k"}, {".vgpr_count", vgprs}}}}};
  const std::vector<std::uint8_t> packed = nlohmann::json::to_msgpack(metadata);
  const std::string code = code_object_with({packed.begin(), packed.end()});
  const std::string name = "hip-amdgcn-amd-amdhsa-gfx906";
  return "__CLANG_OFFLOAD_BUNDLE__" + little_endian(1, 8) + little_endian(56 + name.size(), 8) +
         little_endian(code.size(), 8) + little_endian(name.size(), 8) + name + code;
}

TEST(AmdBinaries, BundlesInARowAreReadAndDamageIsRefusedOrHarmless) {
  std::mt19937 random(14);
  for (int round = 0; round < 2000; ++round) {
    const auto vgprs = static_cast<std::int64_t>(random() % 513);
    std::string bytes = bundle_of(vgprs) + std::string(random() % 50, '\0') + bundle_of(7);
    const Kernels kernels = kernels_in_binary(bytes).value();
    ASSERT_EQ(kernels.size(), 2);
    EXPECT_EQ(kernels[0][metric::registers], vgprs);
    EXPECT_EQ(kernels[0].arch, "gfx906");
    EXPECT_EQ(analysis::spills_of(kernels[0]), std::nullopt);
    bytes[random() % bytes.size()] = static_cast<char>(random());
    try {
      EXPECT_LE(kernels_in_binary(bytes).value_or(Kernels{}).size(), 2);
    } catch (const std::runtime_error& error) {
      EXPECT_THAT(error.what(), testing::ContainsRegex("damaged|no metadata"));
    }
  }
}

TEST(AmdBinaries, DeepMetadataIsRefused) {
  EXPECT_THROW(kernels_in_binary(code_object_with(std::string(1'000'000, '\x91'))), std::runtime_error);
}

TEST(AmdRemarks, ParallelJobsAreToldApartByTheirPlaces) {
  std::mt19937 random(15);
  for (int round = 0; round < 200; ++round) {
    const Strings labels{"Function Name: k", "    TotalSGPRs: 1", "    VGPRs: 2", "    VGPRs Spill: 3",
                         "    LDS Size [bytes/block]: 4"};
    std::array<std::size_t, 3> next{};
    std::string log;
    while (next != std::array<std::size_t, 3>{5, 5, 5}) {
      const std::size_t job = random() % 3;
      if (next[job] == labels.size()) continue;
      log += std::to_string(random()) + " f" + std::to_string(job) + ".hip:3:1: remark: " + labels[next[job]++] +
             std::to_string(job) + " [-Rpass-analysis=kernel-resource-usage]\r\n";
    }
    const Kernels kernels = parse_remarks(log).kernels;
    ASSERT_EQ(kernels.size(), 3);
    for (const Kernel& kernel : kernels) {
      const int job = kernel.symbol.back() - '0';
      EXPECT_EQ(kernel[metric::sgprs], 10 + job);
      EXPECT_EQ(kernel[metric::registers], 20 + job);
      EXPECT_EQ(kernel[metric::vgpr_spills], 30 + job);
    }
  }
}

TEST(AmdRemarks, AFunctionIsNoKernelAndAFormulaNoMetric) {
  const Inspection found = parse_remarks(
      "a:1:1: Function Name: f\na:1:1: VGPRs: 3\na:1:1: VGPRs Spill: 0\na:2:1: Function Name: k\na:2:1: VGPRs: "
      "k.num_vgpr\na:2:1: LDS Size [bytes/block]: 8\n");
  EXPECT_EQ(found.device_functions, 1);
  ASSERT_EQ(found.kernels.size(), 1);
  EXPECT_EQ(found.kernels[0][metric::registers], std::nullopt);
}

TEST(AmdNames, ALocalKernelLosesItsHash) {
  EXPECT_EQ(analysis::parse_name("_ZL1kPf.intern.5c2e9b1d").signature,
            analysis::parse_name("_ZL1kPf.intern.77aa01").signature);
}

TEST(HipCommands, OnlyHipAndItsDeviceLinksAreTaken) {
  const auto product_of = [](const std::string& words) {
    return toolchains::hip::parse_hip(split(words, " "), toolchains::plain_context()).product;
  };
  for (const char* words : {"-c a.cpp", "-c a.cu", "--as-hipcc -c a.c", "--as-hipcc a.o b.o", "-fgpu-rdc a.o",
                            "-E a.hip", "--as-hipcc -x c++ -c a.cpp"})
    EXPECT_EQ(product_of(words), toolchains::Product::nothing) << words;
  for (const char* words : {"-c a.hip", "-x hip -c a.cpp", "--as-hipcc -c a.cpp"})
    EXPECT_EQ(product_of(words), toolchains::Product::object) << words;
  EXPECT_EQ(product_of("--hip-link -fgpu-rdc a.o"), toolchains::Product::program);
}

}  // namespace
}  // namespace regblame::targets::amd
