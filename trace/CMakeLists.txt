# It is loaded into other people's programs, so it has no sanitizer, brings its own C++ library and exports one symbol.
add_library(regblame_trace MODULE injection.cpp cupti.cpp tally.cpp)
target_include_directories(regblame_trace PRIVATE "${PROJECT_SOURCE_DIR}")
target_compile_options(regblame_trace PRIVATE ${regblame_warnings})
target_link_libraries(regblame_trace PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(regblame_trace PRIVATE -static-libstdc++ -static-libgcc "LINKER:-z,nodelete"
                    "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
set_target_properties(regblame_trace PROPERTIES OUTPUT_NAME regblame-trace
                      LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib/regblame")
install(TARGETS regblame_trace LIBRARY DESTINATION lib/regblame)
