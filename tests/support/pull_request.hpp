#pragma once
// A project for tests of the gate, with a stand-in nvcc whose language is in stand_in_spilling.

#include <algorithm>

#include "tests/support/sandbox.hpp"

namespace regblame::test {

class PullRequest : public Sandbox {
 protected:
  PullRequest() {
    use_stand_in("spilling");
    ok("mv ../stand-in/spilling ../stand-in/nvcc");
    environment_["STAND_IN_LOG"] = scratch_.path() / "compiles";
  }

  /// The sources that were compiled since the last call, sorted.
  Strings compiled() {
    Strings sources = split(ok("touch ../compiles && cat ../compiles && rm ../compiles"), "\n");
    std::ranges::sort(sources);
    return sources;
  }

  /// What is committed so far becomes the base, and the branch of a pull request is checked out.
  void branch() {
    commit("base");
    ok("git checkout -qb topic");
  }

  /// "LEVEL METRIC" of each violation of "check --base main OPTIONS", which must exit with `status`.
  Strings violations(const std::string& options, int status) {
    const json answer = ask("check --base main " + options, status);
    Strings found;
    for (const json& violation : answer["violations"])
      found.push_back(violation["level"].get<std::string>() + " " + violation["metric"].get<std::string>());
    return found;
  }

  /// All that "check --base main OPTIONS" prints; it must exit with 2.
  std::string why_it_cannot_tell(const std::string& options = "") {
    const system::Outcome outcome = sh("regblame check --base main " + options + " 2>&1");
    EXPECT_EQ(outcome.status, 2) << outcome.out;
    return outcome.out;
  }

  /// A second toolkit, in which every kernel needs so many registers more.
  std::string newer_nvcc(int more) {
    ok("mkdir -p ../newer && sed 's/^version=1 extra=0/version=2 extra=" + std::to_string(more) +
       "/' ../stand-in/nvcc >../newer/nvcc && chmod +x ../newer/nvcc");
    return scratch_.path() / "newer/nvcc";
  }
};

}  // namespace regblame::test
