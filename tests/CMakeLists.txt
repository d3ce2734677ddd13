find_package(GTest CONFIG REQUIRED)
include(GoogleTest)

if(NOT NVCC_PROGRAM)
  message(FATAL_ERROR "The tests need nvcc. Run scripts/setup, or configure with -DBUILD_TESTING=OFF.")
endif()

add_library(regblame_test_options INTERFACE)
target_link_libraries(regblame_test_options INTERFACE regblame_options nlohmann_json::nlohmann_json)
target_compile_definitions(regblame_test_options INTERFACE
                           REGBLAME_SOURCE_DIR="${PROJECT_SOURCE_DIR}" REGBLAME_BUILD_DIR="${PROJECT_BINARY_DIR}"
                           REGBLAME_BIN_DIR="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}" REGBLAME_NVCC="${NVCC_PROGRAM}")

function(regblame_add_tests name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.cpp)
  add_executable(${name}_tests ${sources})
  target_link_libraries(${name}_tests PRIVATE regblame_test_options GTest::gmock_main ${ARGN})
  target_compile_options(${name}_tests PRIVATE -O0)  # the tests' own code is slow to optimise, and never hot
  target_precompile_headers(${name}_tests PRIVATE <gmock/gmock.h> <nlohmann/json.hpp>)
  set_target_properties(${name}_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
  gtest_discover_tests(${name}_tests DISCOVERY_TIMEOUT 60 PROPERTIES LABELS ${name} TIMEOUT 900)
endfunction()

regblame_add_tests(unit regblame_cli regblame_storage)
regblame_add_tests(end_to_end regblame_analysis regblame_protocol SQLite::SQLite3)
target_sources(end_to_end_tests PRIVATE support/sandbox.cpp)
add_dependencies(end_to_end_tests regblame regblame-launch regblamed)

add_subdirectory(model)
add_subdirectory(fuzz)
