#include "output/format/table.hpp"
#include "output/page/forge.hpp"

#include <gmock/gmock.h>

namespace regblame::output {
namespace {

const Table hostile{{{"name", Content::name}, {"spills", Content::number}}, {{"=cmd|<script>\x1b[2J,\"x\"", "-56"}}};

TEST(Tables, WhateverACellHoldsStaysText) {
  EXPECT_EQ(as_csv(hostile), "name,spills\n\"'=cmd|<script>\\x1b[2J,\"\"x\"\"\",-56\n");
  EXPECT_THAT(as_markdown(hostile), testing::HasSubstr("| =cmd&#124;&lt;script&gt;&#92;x1b&#91;2J,\"x\" | -56 |"));
  EXPECT_THAT(as_text(hostile, 80), testing::Not(testing::HasSubstr("\x1b[2J")));
}

TEST(Tables, TextIsAlignedAndFitted) {
  const Table table{{{"kernel", Content::name}, {"unused"}, {"n", Content::number}},
                    {{"a::very::long::scope::name<inner<float, double>>", "", "7"}, {"b", "", "128"}}};
  EXPECT_EQ(as_text(table, 32),
            "kernel                        n\n"
            "name<inner<float, double>>    7\n"
            "b                           128\n");
}

TEST(Forges, AreKnownByAnyFormOfTheirAddress) {
  for (const char* remote : {"git@github.com:team/flow.git", "ssh://git@github.com:22/team/flow",
                             "https://me:t@k@GitHub.com/team/flow.git/", "ssh://git@ssh.github.com:443/team/flow"})
    EXPECT_EQ(forge_of(remote).commit, "https://github.com/team/flow/commit/") << remote;
  EXPECT_EQ(forge_of("https://gitlab.example.invalid:8443/a/b/c.git").file,
            "https://gitlab.example.invalid:8443/a/b/c/-/blob/");
  for (const char* remote :
       {"", "/srv/flow.git", "https://example.invalid/flow", "https://github.com/a\"b", "javascript:github.com/a"})
    EXPECT_EQ(forge_of(remote).commit, "") << remote;
}

}  // namespace
}  // namespace regblame::output
