set(stand_in_directory "${CMAKE_CURRENT_BINARY_DIR}/stand-in")
foreach(toolkit 1 2)
  add_executable(model_compiler_${toolkit} compiler_main.cpp language.cpp)
  target_link_libraries(model_compiler_${toolkit} PRIVATE regblame_options)
  target_compile_definitions(model_compiler_${toolkit} PRIVATE STAND_IN_TOOLKIT=${toolkit})
  set_target_properties(model_compiler_${toolkit} PROPERTIES OUTPUT_NAME nvcc
                                                             RUNTIME_OUTPUT_DIRECTORY "${stand_in_directory}/${toolkit}")
endforeach()

add_executable(model_tests developer.cpp gate_referee.cpp history_referee.cpp model_test.cpp project.cpp score.cpp
                           truth.cpp verdict.cpp world.cpp)
target_link_libraries(model_tests PRIVATE regblame_test_options GTest::gmock_main regblame_analysis regblame_system)
target_compile_definitions(model_tests PRIVATE REGBLAME_STAND_IN_DIR="${stand_in_directory}")
set_target_properties(model_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
add_dependencies(model_tests model_compiler_1 model_compiler_2 regblame regblame-launch regblamed)
gtest_discover_tests(model_tests DISCOVERY_TIMEOUT 60 PROPERTIES LABELS model TIMEOUT 900)
