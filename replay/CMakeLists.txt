regblame_add_library(regblame_output regblame_ninja regblame_protocol regblame_toolchains Threads::Threads ${CMAKE_DL_LIBS})
