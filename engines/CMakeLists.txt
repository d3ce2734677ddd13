regblame_add_library(regblame_replay regblame_output regblame_ninja ${CMAKE_DL_LIBS})
