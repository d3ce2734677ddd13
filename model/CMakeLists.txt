regblame_add_library(regblame_fmt PRIVATE "${IBERTY_LIBRARY}" "${XXHASH_LIBRARY}")
