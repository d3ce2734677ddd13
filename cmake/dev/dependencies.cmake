# The libraries that regblame is built on. scripts/setup installs them.

find_package(Threads REQUIRED)
find_package(Boost 1.81 CONFIG REQUIRED)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(SQLite3 3.35 REQUIRED)
find_package(SQLiteCpp REQUIRED)
find_package(tomlplusplus REQUIRED)
find_library(ELF_LIBRARY elf REQUIRED)
find_library(LZ4_LIBRARY lz4 REQUIRED)
find_library(ZSTD_LIBRARY zstd REQUIRED)
find_library(IBERTY_LIBRARY iberty REQUIRED)
find_library(XXHASH_LIBRARY NAMES libxxhash.a xxhash REQUIRED)

# Of the toolkit only one header is used, so the installed programs run where there is none.
find_program(NVCC_PROGRAM nvcc HINTS ENV CUDA_HOME ENV CUDAToolkit_ROOT PATH_SUFFIXES bin
             PATHS /usr/local/cuda "${PROJECT_SOURCE_DIR}/.tools/cuda")
file(REAL_PATH "${NVCC_PROGRAM}" nvcc)
cmake_path(GET nvcc PARENT_PATH nvcc_folder)
find_path(CUDA_OCCUPANCY_INCLUDE_DIR cuda_occupancy.h REQUIRED
          HINTS "${nvcc_folder}/../include" "${nvcc_folder}/../targets/${CMAKE_SYSTEM_PROCESSOR}-linux/include"
                "${nvcc_folder}/../targets/sbsa-linux/include")
