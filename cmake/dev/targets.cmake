# What all of our own targets share.

option(REGBLAME_WERROR "Treat compiler warnings as errors" OFF)
set(REGBLAME_SANITIZE "" CACHE STRING "Sanitizers, as -fsanitize takes them")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")

add_library(regblame_options INTERFACE)
target_include_directories(regblame_options INTERFACE "${PROJECT_SOURCE_DIR}")
target_compile_definitions(regblame_options INTERFACE REGBLAME_VERSION="${PROJECT_VERSION}")
set(regblame_warnings -Wall -Wextra -Wpedantic -Wshadow -Wconversion $<$<BOOL:${REGBLAME_WERROR}>:-Werror>
                      # GCC 12 sees overlaps and unset bytes in std::string and std::optional that are not there.
                      "$<$<CXX_COMPILER_ID:GNU>:-Wno-restrict$<SEMICOLON>-Wno-maybe-uninitialized>")
target_compile_options(regblame_options INTERFACE ${regblame_warnings})
if(REGBLAME_SANITIZE)
  target_compile_options(regblame_options INTERFACE -fsanitize=${REGBLAME_SANITIZE} -fno-sanitize-recover=all)
  # As a shared library beside ASan's, GCC's UBSan ignores log_path.
  target_link_options(regblame_options INTERFACE -fsanitize=${REGBLAME_SANITIZE}
                      "$<$<CXX_COMPILER_ID:GNU>:-static-libasan;-static-libubsan>")
endif()

# The sources of the current directory, its main.cpp aside, as the library regblame_<directory>.
function(regblame_add_library)
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME directory)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(regblame_${directory} STATIC ${sources})
  target_link_libraries(regblame_${directory} PUBLIC regblame_options ${ARGN})
  # For the test of the layout.
  file(GENERATE OUTPUT links.txt CONTENT "$<TARGET_PROPERTY:regblame_${directory},LINK_LIBRARIES>")
endfunction()

# The current directory's main.cpp and library, as an installed program.
function(regblame_add_program name)
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME directory)
  add_executable(${name} main.cpp)
  target_link_libraries(${name} PRIVATE regblame_${directory})
  if(REGBLAME_STATIC)
    target_link_options(${name} PRIVATE -static)
  endif()
  install(TARGETS ${name})
endfunction()
