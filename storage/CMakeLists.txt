regblame_add_library(regblame_protocol PRIVATE ${SQLITECPP_LIBRARY} SQLite::SQLite3)
