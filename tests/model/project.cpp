#include "tests/model/project.hpp"

namespace regblame::model_test {
namespace {

constexpr const char* build_script = R"sh(by_script="-DSCRIPT=0"
while read -r name _ value; do
  case $name in FLAGS | DEBUG) by_make="$by_make $value" ;; esac
done <Makefile
config=include/tuning.h
read -r _ _ tune <"$config"
compile() { nvcc "$@"; }
if [ -f toolkit.mk ]; then
  read -r _ _ toolkit <toolkit.mk
  compile() { ${LAUNCHER-regblame-launch} "$TOOLKITS/$toolkit/nvcc" "$@"; }
fi
mkdir -p build && cp tile.h.in build/tile.h && : >build/CMakeCache.txt
[ -f csrc/op.cu ] && cp csrc/op.cu build/op.cu && generated=build/op.cu
for source in src/*.cu $generated; do
  compile -Iinclude -Ibuild $by_make $by_script "-DTUNE=$tune" "-DLOCAL=$LOCAL" -c "$source" -o "build/${source#*/}.o" ||
    [ "$1" = -k ] || exit
done
)sh";

/// The same compiles as the script's, with absolute paths.
constexpr const char* cmake_lists = R"cmake(cmake_minimum_required(VERSION 3.19)
project(x NONE)
set(top "${CMAKE_SOURCE_DIR}")
set(out "${CMAKE_BINARY_DIR}")
function(take variable file pattern)
  file(READ "${top}/${file}" text)
  string(REGEX MATCH "${pattern}" found "${text}")
  set(${variable} "${CMAKE_MATCH_1}" PARENT_SCOPE)
endfunction()
take(by_make Makefile "FLAGS = ([^\n]*)")
take(debug Makefile "DEBUG = ([^\n]*)")
take(by_script build.sh "by_script=\"([^\"]*)")
take(tune include/tuning.h "TUNE ([0-9]*)")
set(compiler nvcc)
if(EXISTS "${top}/toolkit.mk")
  take(toolkit toolkit.mk "TOOLKIT = ([0-9]*)")
  set(compiler regblame-launch "$ENV{TOOLKITS}/${toolkit}/nvcc")
endif()
add_custom_command(OUTPUT tile.h COMMAND cp "${top}/tile.h.in" tile.h DEPENDS tile.h.in)
file(GLOB sources src/*.cu)
if(EXISTS "${top}/csrc/op.cu")
  add_custom_command(OUTPUT op.cu COMMAND cp "${top}/csrc/op.cu" op.cu DEPENDS csrc/op.cu)
  list(APPEND sources "${out}/op.cu")
endif()
foreach(source IN LISTS sources)
  get_filename_component(name "${source}" NAME)
  add_custom_command(OUTPUT ${name}.o DEPENDS "${source}" "${out}/tile.h"
                     COMMAND ${compiler} "-I${top}/include" "-I${out}" ${by_make} ${debug} ${by_script} -DTUNE=${tune}
                             -DLOCAL=$ENV{LOCAL} -c "${source}" -o ${name}.o)
  list(APPEND objects ${name}.o)
endforeach()
add_custom_target(kernels ALL DEPENDS ${objects})
)cmake";

std::string random_kernel(const Features& features, test::Random& random) {
  std::string name;
  while (name.size() < 8) name += random.text("bcdfghjklmnpqrstvwxz", 1);
  std::string live = std::to_string(30 + random.below(20));
  for (const char* macro : {"P", "Q", "MAKE", "SCRIPT", "LOCAL", "TILE", "TUNE"}) {
    if (random.below(2) == 0) live += std::string(" + ") + macro;
  }
  std::string registers = "32";
  std::string threads = "256";
  if (features.launch_sizes) {
    registers = random.one_of({"32", "40", "64", "72", "80", "96"});
    registers += random.one_of({"", " + P", " + MAKE"});
    threads = random.one_of({"128", "256", "256", "512", "1024"});
  }
  return "__global__ void " + name + "() { live(" + live + "); registers(" + registers + "); stack(0); }\n" +
         "void run_" + name + "() { " + name + "<<<1, " + threads + ">>>(); }\n";
}

}  // namespace

Features features_of(unsigned seed) {
  test::Random random(~seed);
  // Nine has no factor in common with sixteen, so each feature meets every combination of the first four.
  const auto has = [&](unsigned number) { return random.below(5) == 0 || seed % 9 == number; };
  return {.local_flags = (seed & 1U) != 0,
          .generated_header = (seed & 2U) != 0,
          .other_checkouts = (seed & 4U) != 0,
          .throw_away_directories = (seed & 8U) != 0,
          .launch_sizes = has(0),
          .toolkits = has(1),
          .debug_builds = has(2),
          .killed_compiles = has(3),
          .generated_sources = has(4),
          .flags_from_header = has(5),
          .acceptances = has(6),
          .cmake = has(7)};
}

Tree first_files(const Features& features) {
  Tree tree{{".gitignore", "/build/\n"},
            {"Makefile", "FLAGS = -DMAKE=0\n\n\n\nDEBUG =\n\n\n\n# remark 0\n"},
            {"build.sh", build_script},
            {"plot.py", "width = 0\n"},
            {"README.md", "remark 0\n"},
            {"tile.h.in", "#define TILE 0\n"},
            {"include/p.h", "#define P 0\n\n\n\n// remark 0\n"},
            {"include/q.h", "#define Q 0\n\n\n\n// remark 0\n"},
            {flag_header, "#define TUNE 0\n"}};
  if (features.toolkits) tree[toolkit_file] = "TOOLKIT = 1\n";
  if (features.cmake) tree["CMakeLists.txt"] = cmake_lists;
  return tree;
}

std::string random_source(const Features& features, test::Random& random) {
  std::string text = "#include \"" + random.one_of({"p.h", "q.h"}) + "\"\n";
  if (features.generated_header && random.below(3) > 0) text += "#include \"tile.h\"\n";
  // The blank lines let git merge edits of one file.
  for (int kernel = 0; kernel < 2; ++kernel) text += "\n\n\n" + random_kernel(features, random);
  return text + "\n\n\n// remark 0\n";
}

Strings sources_of(const Tree& tree) {
  Strings sources;
  for (const auto& [path, text] : tree) {
    if (path.starts_with("src/")) sources.push_back(path);
  }
  return sources;
}

FileKind kind_of(const std::string& path) {
  if (path.ends_with(".md") || path == lock_file) return FileKind::document;
  return path.ends_with(".cu") || path.ends_with(".h") ? FileKind::code : FileKind::build_configuration;
}

Strings differences(const Tree& one, const Tree& other, FileKind kind) {
  Strings paths;
  for (const auto& [path, text] : one) {
    if (kind_of(path) == kind && (!other.contains(path) || other.at(path) != text)) paths.push_back(path);
  }
  for (const auto& [path, text] : other) {
    if (kind_of(path) == kind && !one.contains(path)) paths.push_back(path);
  }
  return paths;
}

}  // namespace regblame::model_test
