regblame_add_library(regblame_protocol)
regblame_add_program(regblame-launch)
set_target_properties(regblame-launch PROPERTIES REGBLAME_WITHOUT_ANALYSIS ON)

# It starts once for every compile, and loading libstdc++ would take longer than all its work.
include(CheckLinkerFlag)
check_linker_flag(CXX -static REGBLAME_CAN_LINK_STATIC)
if(REGBLAME_CAN_LINK_STATIC AND NOT REGBLAME_SANITIZE)
  target_link_options(regblame-launch PRIVATE -static)
endif()
