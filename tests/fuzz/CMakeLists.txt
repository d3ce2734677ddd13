add_library(fuzz_targets OBJECT parsers.cpp)
target_link_libraries(fuzz_targets PUBLIC regblame_analysis regblame_protocol)

if(REGBLAME_SANITIZE MATCHES fuzzer)
  add_executable(fuzz_parsers)
  target_link_libraries(fuzz_parsers PRIVATE fuzz_targets)
  target_link_options(fuzz_parsers PRIVATE -fsanitize=fuzzer)
endif()
