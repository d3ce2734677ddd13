#include "protocol/framing.hpp"

#include <gmock/gmock.h>

#include "protocol/codec.hpp"
#include "tests/support/random.hpp"

namespace regblame::protocol {
namespace {

std::string sample_body() {
  const Compile compile{"/r\xff", "/r", {"nvcc", std::string("a\0b", 3)}, {{"A", "\xfe"}}, ""};
  return frame(Request{EndCompile{.compile = compile, .job = "", .started_at = 7, .outcome = {1, 0, "", "\x80"}}})
      .substr(header_size);
}

TEST(Framing, BytesThatAreNotUtf8PassThrough) {
  const EndCompile end = std::get<EndCompile>(parse_request(sample_body()));
  EXPECT_EQ(end.compile.root, "/r\xff");
  EXPECT_EQ(end.compile.arguments.at(1).size(), 3);
  EXPECT_EQ(end.outcome.err, "\x80");
}

TEST(Framing, AnotherVersionOrAHugeLengthIsRefusedAtTheHeader) {
  EXPECT_EQ(body_size(std::string("RGB\x04\x05\0\0\0", 8)), 5);
  EXPECT_THROW(body_size(std::string("RGB\x7f\x05\0\0\0", 8)), std::runtime_error);
  EXPECT_THROW(body_size("RGB\x04\xff\xff\xff\x7f"), std::runtime_error);
  EXPECT_THROW(body_size("GET / HT"), std::runtime_error);
}

TEST(Framing, DeepNestingAndFalseLengthsAreRefused) {
  for (const char opener : {'\x81', '\x9f', '\x7f', '\xc1'})
    EXPECT_THROW(parse_request(std::string(1'000'000, opener)), std::runtime_error);
  EXPECT_THROW(parse_request("\x9b\x0f\xff\xff\xff\xff\xff\xff\xff"), std::runtime_error);
}

TEST(Framing, AFloatIsRefusedInAMessageAndInARecord) {
  const std::string far_out_of_range = "\xfa\xfa\xfa\x02\x31";
  const auto is_refused = testing::ThrowsMessage<std::runtime_error>(testing::HasSubstr("not whole"));
  EXPECT_THAT([&] { parse_request("\x81" + far_out_of_range); }, is_refused);
  EXPECT_THAT([&] { protocol::decode<std::size_t>(far_out_of_range); }, is_refused);
}

TEST(Framing, ADamagedMessageIsReadOrRefused) {
  test::Random random(10);
  int refused = 0;
  for (int round = 0; round < 3000; ++round) {
    try {
      parse_request(random.damaged(sample_body()));
    } catch (const std::runtime_error& error) {
      EXPECT_THAT(error.what(), testing::StartsWith("malformed message"));
      ++refused;
    }
  }
  EXPECT_GT(refused, 1000);
}

}  // namespace
}  // namespace regblame::protocol
