#pragma once
// A user's machine in small: a directory with a space in its name, a home, a git repository, and regblame on PATH.

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "model/text.hpp"
#include "system/process.hpp"

namespace regblame::test {

using nlohmann::json;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::UnorderedElementsAre;

/// Registers, stack, spill stores, spill loads and shared memory, by "ARCH SYMBOL" with the hashes blanked.
using Usage = std::map<std::string, std::array<std::int64_t, 5>>;

/// Reads ptxas's and nvlink's lines with no code of the product's.
Usage usage_in_report(const std::string& report);
Usage usage_in(const json& kernels);

/// A kernel that holds `values` floats at once, so that its registers grow with them.
std::string kernel(const std::string& name, const std::string& values, const std::string& attributes = "");
inline std::string kernel(const std::string& name, int values, const std::string& attributes = "") {
  return kernel(name, std::to_string(values), attributes);
}

/// One that cannot keep them all.
inline std::string spilling_kernel(const std::string& name, int values) {
  return kernel(name, values, "__launch_bounds__(1024, 2)");
}

/// The member `key` of each item.
std::vector<json> each(const json& items, const std::string& key);

/// The toolkit of that name that scripts/setup put beside the sources; empty if it is not there.
std::string extra_nvcc(const std::string& name);

/// Skips the test without a tool that scripts/setup installs. In CI, which sets REGBLAME_TESTS_NEED_TOOLS, it fails.
#define REGBLAME_NEEDS(is_there, tool)                                                       \
  if (!(is_there)) {                                                                         \
    ASSERT_EQ(system::variable("REGBLAME_TESTS_NEED_TOOLS"), "") << (tool) << " is missing"; \
    GTEST_SKIP() << "needs " << (tool) << ", which scripts/setup installs where it can";     \
  }

class Sandbox : public testing::Test {
 protected:
  Sandbox();
  ~Sandbox() override;

  /// With bash, in the project.
  system::Outcome sh(const std::string& script);
  /// Standard output; the test ends here if the script fails.
  std::string ok(const std::string& script);
  /// "regblame ARGUMENTS --json", which must exit with `status`.
  json ask(const std::string& arguments, int status = 0);

  void write(const std::string& path, const std::string& text);
  std::string read(const std::string& path);
  bool exists(const std::string& path);
  /// Commits everything, and returns the id.
  std::string commit(const std::string& subject);
  std::string head();

  /// Through the launcher, for sm_80.
  void compile(const std::string& arguments);
  /// The registers of the one kernel that matches.
  std::int64_t registers(const std::string& pattern, const std::string& revision = "");
  /// What bare nvcc says of a source, for sm_80 unless `arguments` say otherwise.
  Usage bare(const std::string& arguments);
  std::int64_t bare_registers(const std::string& arguments);

  /// Puts a stand-in first on PATH under that name. Its sources are lines of "NAME REGISTERS".
  void use_stand_in(const std::string& name = "nvcc");

  /// For tests in which the compiler is not the subject: "nvcc" is stand_in_cuda, which takes the sources of kernel().
  void simulate_nvcc();
  /// Undoes that.
  void use_real_nvcc();

  system::TemporaryDirectory scratch_{"rb-"};
  system::TemporaryDirectory runtime_{"rb-run-"};
  fs::path project_ = scratch_.path() / "my project";
  system::Environment environment_;
};

}  // namespace regblame::test
