regblame_add_library(Threads::Threads)
