regblame_add_library(regblame_protocol regblame_core nlohmann_json::nlohmann_json PRIVATE CLI11::CLI11)
regblame_add_program(regblame)
