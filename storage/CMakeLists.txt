regblame_add_library(regblame_core regblame_protocol PRIVATE SQLiteCpp SQLite::SQLite3)
