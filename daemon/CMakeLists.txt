regblame_add_library(regblame_storage regblame_protocol regblame_core PRIVATE Boost::headers Threads::Threads)
regblame_add_program(regblamed)
