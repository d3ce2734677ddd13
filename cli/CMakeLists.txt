regblame_add_library(regblame_replay regblame_output PRIVATE CLI11::CLI11)
regblame_add_program(regblame)
