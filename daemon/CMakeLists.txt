regblame_add_library(regblame_storage regblame_protocol regblame_toolchains regblame_output
                     PRIVATE Boost::headers Threads::Threads)
regblame_add_program(regblamed)
