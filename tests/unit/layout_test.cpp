// The folders and the direction of their dependencies, as docs/architecture.md lists them.

#include <gmock/gmock.h>

#include <map>
#include <set>

#include "core/text.hpp"
#include "system/files.hpp"

namespace regblame::test {
namespace {

using testing::IsEmpty;

const std::map<std::string, std::set<std::string>> may_use{
    {"cli", {"core", "output", "replay", "system", "targets", "toolchains"}},
    {"core", {"targets", "toolchains"}},
    {"daemon", {"core", "protocol", "storage", "system", "targets", "toolchains"}},
    {"ninja", {"system"}},
    {"output", {"cli", "core", "replay", "system"}},
    {"protocol", {"core", "daemon", "system"}},
    {"replay", {"cli", "core", "ninja", "output", "protocol", "system", "targets", "toolchains"}},
    {"storage", {"core", "protocol"}},
    {"system", {}},
    {"targets", {"core"}},
    {"toolchains", {"core", "targets"}},
    {"wrapper", {"protocol", "system"}},
};

core::Strings stray_includes(const std::string& folder, const std::string& text) {
  core::Strings stray;
  for (const std::string_view line : core::lines_of(text)) {
    if (!line.starts_with("#include")) continue;
    const std::string used(core::between(line, "\"", "/").value_or(folder));
    const bool sql = core::contains(core::lowercase(line), "sqlite");
    const bool does_io =
        core::contains(line, "<filesystem>") || core::contains(line, "stream>") || core::contains(line, "<unistd.h>");
    if ((used != folder && !may_use.at(folder).contains(used)) || (sql && folder != "storage") ||
        (does_io && folder == "core" && !core::contains(line, "<sstream>"))) {
      stray.emplace_back(line);
    }
  }
  return stray;
}

TEST(Layout, NoIncludeGoesAgainstTheTable) {
  std::size_t files = 0;
  for (const auto& [folder, allowed] : may_use) {
    std::error_code absent;
    for (const fs::directory_entry& entry :
         fs::recursive_directory_iterator(fs::path(REGBLAME_SOURCE_DIR) / folder, absent)) {
      if (entry.path().extension() != ".cpp" && entry.path().extension() != ".hpp") continue;
      EXPECT_THAT(stray_includes(folder, system::read_file(entry.path())), IsEmpty()) << entry.path();
      ++files;
    }
  }
  EXPECT_GT(files, 50);
}

TEST(Layout, TheCheckSeesAWrongInclude) {
  EXPECT_EQ(
      stray_includes("wrapper", "#include \"core/kernel.hpp\"\n#include \"system/git.hpp\"\n#include <sqlite3.h>\n")
          .size(),
      2);
}

}  // namespace
}  // namespace regblame::test
