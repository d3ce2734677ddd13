regblame_add_library(regblame_core regblame_protocol PRIVATE ${SQLITECPP_LIBRARY} SQLite::SQLite3)
