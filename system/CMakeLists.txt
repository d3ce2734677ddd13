regblame_add_library()
