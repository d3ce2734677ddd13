# What is installed beside the programs, and the packages.

# The CMake module. It is laid out in the build tree as it is when installed, so that both work alike.

set(module_directory share/cmake/regblame)
file(RELATIVE_PATH module_to_programs "${CMAKE_INSTALL_PREFIX}/${module_directory}" "${CMAKE_INSTALL_FULL_BINDIR}")
file(RELATIVE_PATH programs_to_module "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_PREFIX}/${module_directory}")
target_compile_definitions(regblame_cli PRIVATE REGBLAME_MODULE_DIRECTORY="${programs_to_module}")
file(RELATIVE_PATH programs_to_trace "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_PREFIX}/lib/regblame")
target_compile_definitions(regblame_engines PRIVATE REGBLAME_TRACE_LIBRARY="${programs_to_trace}/libregblame-trace.so")
add_dependencies(regblame regblame_trace)

file(CONFIGURE OUTPUT "${module_directory}/regblameLocation.cmake" @ONLY CONTENT [[
get_filename_component(_regblame_programs "${CMAKE_CURRENT_LIST_DIR}/@module_to_programs@" ABSOLUTE)
set_property(GLOBAL PROPERTY regblame_program_directory "${_regblame_programs}")
]])
foreach(name IN ITEMS regblameConfig.cmake regblameInclude.cmake)
  configure_file("cmake/${name}" "${module_directory}/${name}" COPYONLY)
endforeach()
include(CMakePackageConfigHelpers)
write_basic_package_version_file("${module_directory}/regblameConfigVersion.cmake" COMPATIBILITY AnyNewerVersion
                                 ARCH_INDEPENDENT)
install(DIRECTORY "${PROJECT_BINARY_DIR}/${module_directory}/" DESTINATION "${module_directory}")

set(manual "${PROJECT_BINARY_DIR}/manual")
add_custom_command(OUTPUT "${manual}/regblame.1" COMMAND regblame manual "${manual}" DEPENDS regblame VERBATIM)
add_custom_target(manual_pages ALL DEPENDS "${manual}/regblame.1")
install(DIRECTORY "${manual}/" DESTINATION "${CMAKE_INSTALL_MANDIR}/man1" FILES_MATCHING PATTERN "*.1")
install(FILES "${manual}/regblame" DESTINATION "${CMAKE_INSTALL_DATADIR}/bash-completion/completions")
install(FILES "${manual}/_regblame" DESTINATION "${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions")
install(FILES README.md TYPE DOC)
install(DIRECTORY docs examples TYPE DOC)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_CONTACT "The regblame developers")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_DEPENDS git)
if(NOT REGBLAME_STATIC)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
endif()
include(CPack)
