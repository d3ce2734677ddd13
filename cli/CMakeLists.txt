regblame_add_library(regblame_replay regblame_protocol regblame_core nlohmann_json::nlohmann_json PRIVATE CLI11::CLI11)
regblame_add_program(regblame)

# The report's page, style and script, as constants of the program.
set(constants "#pragma once\n#include <string_view>\n")
foreach(name IN ITEMS page.html style.css script.js)
  file(READ report/${name} text)
  string(MAKE_C_IDENTIFIER report_${name} identifier)
  string(APPEND constants "inline constexpr std::string_view ${identifier} = R\"embedded(${text})embedded\";\n")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS report/${name})
endforeach()
file(CONFIGURE OUTPUT generated/report_files.hpp CONTENT "@constants@" @ONLY)
target_include_directories(regblame_cli SYSTEM PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/generated")
