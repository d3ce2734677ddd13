regblame_add_library(regblame_core regblame_system PRIVATE Boost::headers nlohmann_json::nlohmann_json)
