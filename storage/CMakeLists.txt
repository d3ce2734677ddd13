regblame_add_library(regblame_core PRIVATE SQLiteCpp SQLite::SQLite3)
