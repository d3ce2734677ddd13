regblame_add_library(regblame_analysis regblame_system nlohmann_json::nlohmann_json)

# The report's page, style and script, as constants of the program.
set(constants "#pragma once\n#include <string_view>\n")
foreach(name IN ITEMS page.html style.css model.js address.js elements.js chart.js detail.js cards.js table.js main.js)
  file(READ page/${name} text)
  string(MAKE_C_IDENTIFIER report_${name} identifier)
  string(APPEND constants "inline constexpr std::string_view ${identifier} = R\"embedded(${text})embedded\";\n")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS page/${name})
endforeach()
file(CONFIGURE OUTPUT generated/report_files.hpp CONTENT "@constants@" @ONLY)
target_include_directories(regblame_output SYSTEM PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/generated")
