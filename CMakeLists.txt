cmake_minimum_required(VERSION 3.25)
project(regblame VERSION 0.3.0 DESCRIPTION "git blame for GPU registers" LANGUAGES CXX)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
# With CMAKE_UNITY_BUILD, as in all presets but dev, each directory is one file: most of the time goes into library headers.
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
option(BUILD_TESTING "Build the tests and benchmarks" ON)
option(REGBLAME_STATIC "Link the programs statically, so that they need no library at all" OFF)

include(GNUInstallDirs)
include(cmake/dev/dependencies.cmake)
include(cmake/dev/targets.cmake)

foreach(directory IN ITEMS system model targets toolchains analysis protocol output storage ninja replay engines wrapper daemon cli trace)
  add_subdirectory(${directory})
endforeach()
include(cmake/dev/install.cmake)

add_subdirectory(tests/benchmarks)
if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()
