# The libraries that regblame is built on. scripts/setup installs them.

if(REGBLAME_STATIC)
  set(CMAKE_FIND_LIBRARY_SUFFIXES .a)
endif()

find_package(Threads REQUIRED)
find_package(Boost 1.81 CONFIG REQUIRED)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(SQLite3 3.35 REQUIRED)

find_library(ELF_LIBRARY elf REQUIRED)
find_library(LZ4_LIBRARY lz4 REQUIRED)
find_library(ZSTD_LIBRARY zstd REQUIRED)
find_library(IBERTY_LIBRARY iberty REQUIRED)
find_library(XXHASH_LIBRARY NAMES libxxhash.a xxhash REQUIRED)

# Debian has fmt and toml++ only as shared libraries, and its SQLiteCpp package names the shared one.
add_library(regblame_fmt INTERFACE)
add_library(regblame_toml INTERFACE)
if(REGBLAME_STATIC)
  target_link_libraries(regblame_fmt INTERFACE fmt::fmt-header-only)
  find_path(TOML_INCLUDE_DIR toml++/toml.h REQUIRED)
  target_include_directories(regblame_toml SYSTEM INTERFACE "${TOML_INCLUDE_DIR}")
  find_library(SQLITECPP_LIBRARY SQLiteCpp REQUIRED)
  find_library(ZLIB_LIBRARY z REQUIRED)
  list(APPEND ELF_LIBRARY "${ZLIB_LIBRARY}")
else()
  find_package(SQLiteCpp REQUIRED)
  find_package(tomlplusplus REQUIRED)
  target_link_libraries(regblame_fmt INTERFACE fmt::fmt)
  target_link_libraries(regblame_toml INTERFACE tomlplusplus::tomlplusplus)
  set(SQLITECPP_LIBRARY SQLiteCpp)
endif()

# Of the toolkit only one header is used, so the installed programs run where there is none.
find_program(NVCC_PROGRAM nvcc HINTS ENV CUDA_HOME ENV CUDAToolkit_ROOT PATH_SUFFIXES bin
             PATHS /usr/local/cuda "${PROJECT_SOURCE_DIR}/.tools/cuda")
file(REAL_PATH "${NVCC_PROGRAM}" nvcc)
cmake_path(GET nvcc PARENT_PATH nvcc_directory)
find_path(CUDA_OCCUPANCY_INCLUDE_DIR cuda_occupancy.h REQUIRED
          HINTS "${nvcc_directory}/../include" "${nvcc_directory}/../targets/${CMAKE_SYSTEM_PROCESSOR}-linux/include"
                "${nvcc_directory}/../targets/sbsa-linux/include")
