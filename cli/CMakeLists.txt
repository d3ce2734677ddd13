regblame_add_library(regblame_engines PRIVATE CLI11::CLI11)
regblame_add_program(regblame)
