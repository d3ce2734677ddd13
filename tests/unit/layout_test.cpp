// The directories and the direction of their dependencies, as docs/architecture.md lists them.

#include <gmock/gmock.h>

#include <map>
#include <set>

#include <regex>
#include "model/text.hpp"
#include "system/files.hpp"

namespace regblame::test {
namespace {

using testing::IsEmpty;

/// From the bottom up.
const std::vector<std::pair<std::string, std::set<std::string>>> layers{
    {"system", {}},
    {"trace", {}},
    {"model", {}},
    {"ninja", {"system"}},
    {"targets", {"model"}},
    {"toolchains", {"targets", "model", "system"}},
    {"analysis", {"toolchains", "targets", "model"}},
    {"protocol", {"analysis", "model", "system"}},
    {"wrapper", {"protocol", "system"}},
    {"storage", {"protocol", "model"}},
    {"output", {"analysis", "targets", "model", "system"}},
    {"daemon", {"output", "storage", "protocol", "analysis", "toolchains", "targets", "model", "system"}},
    {"replay", {"protocol", "analysis", "toolchains", "model", "system"}},
    {"engines", {"replay", "output", "protocol", "analysis", "toolchains", "targets", "ninja", "model", "system"}},
    {"cli",
     {"engines", "replay", "output", "protocol", "analysis", "toolchains", "targets", "ninja", "model", "system"}},
};
const std::map<std::string, std::set<std::string>> may_use(layers.begin(), layers.end());

Strings stray_includes(const std::string& directory, const std::string& text) {
  Strings stray;
  for (const std::string_view line : lines_of(text)) {
    if (!line.starts_with("#include")) continue;
    const std::string used(between(line, "\"", "/").value_or(directory));
    const bool sql = contains(lowercase(line), "sqlite");
    const bool does_io = contains(line, "<filesystem>") || contains(line, "stream>") || contains(line, "<unistd.h>");
    if ((used != directory && !may_use.at(directory).contains(used)) || (sql && directory != "storage") ||
        (does_io && (directory == "model" || directory == "analysis") && !contains(line, "<sstream>"))) {
      stray.emplace_back(line);
    }
  }
  return stray;
}

/// Comments may name one, and so may sentences for the user, which are the strings with a blank in them.
Strings vendor_names_in(const std::string& text) {
  static const std::regex prose(R"(//.*|"([^"\\ ]|\\.)* ([^"\\]|\\.)*"|("[^" ]*"))");
  static const std::regex vendor(
      "nvcc|nvhpc|nvfortran|nvc\\+\\+|clang(?!-format|-tidy)|nvidia|ptxas|nvlink|cuobjdump|nvdisasm|cubin|fatbin|"
      "hipcc|amdgcn|amd::|gfx[0-9]|gencode|maxrregcount|\"sm_[0-9]*\"",
      std::regex::icase);
  Strings found;
  for (const std::string_view line : lines_of(text)) {
    if (!std::regex_search(line.begin(), line.end(), vendor)) continue;
    if (std::regex_search(std::regex_replace(std::string(line), prose, "$3"), vendor)) found.emplace_back(line);
  }
  return found;
}

std::vector<fs::path> sources_in(const std::string& directory) {
  std::vector<fs::path> files;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(fs::path(REGBLAME_SOURCE_DIR) / directory)) {
    if (entry.path().extension() == ".cpp" || entry.path().extension() == ".hpp") files.push_back(entry.path());
  }
  return files;
}

TEST(Layout, NoIncludeGoesAgainstTheTable) {
  for (const auto& [directory, allowed] : may_use) {
    EXPECT_THAT(sources_in(directory), testing::Not(IsEmpty()));
    for (const fs::path& file : sources_in(directory))
      EXPECT_THAT(stray_includes(directory, system::read_file(file)), IsEmpty()) << file;
  }
}

TEST(Layout, TheTableAndTheLinksGoOneWay) {
  std::set<std::string> below;
  std::size_t links = 0;
  for (const auto& [directory, allowed] : layers) {
    EXPECT_THAT(allowed, testing::IsSubsetOf(below)) << directory;
    below.insert(directory);
    if (directory == "trace") continue;  // a module of its own
    for (const std::string& library :
         split(system::read_file(fs::path(REGBLAME_BUILD_DIR) / directory / "links.txt"), ";")) {
      const std::string used = replace_all(library, "regblame_", "");
      if (!may_use.contains(used)) continue;
      ++links;
      EXPECT_THAT(allowed, testing::Contains(used)) << directory;
    }
  }
  EXPECT_GE(links, layers.size());
}

TEST(Layout, NoDirectoryButThatOfTheCommandsHasMoreThanFifteenSources) {
  std::map<fs::path, int> sources;
  for (const fs::path& file : sources_in("tests")) sources[file.parent_path()] += file.extension() == ".cpp" ? 1 : 0;
  for (const auto& [directory, allowed] : layers) {
    for (const fs::path& file : sources_in(directory))
      sources[file.parent_path()] += file.extension() == ".cpp" ? 1 : 0;
  }
  EXPECT_EQ(sources.erase(fs::path(REGBLAME_SOURCE_DIR) / "cli/commands"), 1);
  for (const auto& [directory, count] : sources) EXPECT_LE(count, 15) << directory;
}

TEST(Layout, OnlyToolchainsAndTargetsNameACompilerOrAVendor) {
  for (const auto& [directory, allowed] : may_use) {
    if (directory == "toolchains" || directory == "targets") continue;
    for (const fs::path& file : sources_in(directory))
      EXPECT_THAT(vendor_names_in(system::read_file(file)), IsEmpty()) << file;
  }
}

// The linker takes two such types for one, and says nothing.
TEST(Layout, NoTwoHeadersDefineATypeOfOneNameInOneNamespace) {
  const std::regex opening(R"(namespace ([\w: ]+) \{\s*)");
  const std::regex definition(R"((?:struct|class|enum class) (\w+) (?:: [^{]*)?\{[^]*)");
  std::map<std::string, fs::path> defined_in;
  for (const auto& [directory, allowed] : layers) {
    for (const fs::path& file : sources_in(directory)) {
      if (file.extension() != ".hpp") continue;
      std::string space;
      for (const std::string& line : split(system::read_file(file), "\n")) {
        std::smatch match;
        if (std::regex_match(line, match, opening)) space = match[1];
        if (!std::regex_match(line, match, definition)) continue;
        const std::string name = space + "::" + match[1].str();
        EXPECT_EQ(defined_in.emplace(name, file).first->second, file) << name;
      }
    }
  }
  EXPECT_TRUE(defined_in.contains("regblame::analysis::Candidate"));
}

TEST(Layout, TheCheckSeesAVendorsNameInCodeAndNotInProse) {
  EXPECT_EQ(
      vendor_names_in("if (name == \"nvcc\" || name == \"x\")\nparse_nvhpc(a);\n#include \"targets/nvidia/a.hpp\"\n")
          .size(),
      3);
  EXPECT_THAT(vendor_names_in("say(\"put it in front of nvcc\");  // ptxas is slow\n"), IsEmpty());
}

TEST(Layout, TheCheckSeesAWrongInclude) {
  EXPECT_EQ(
      stray_includes("wrapper", "#include \"model/kernel.hpp\"\n#include \"system/git.hpp\"\n#include <sqlite3.h>\n")
          .size(),
      2);
}

}  // namespace
}  // namespace regblame::test
