# What core asks of targets and toolchains it declares itself; their registries define it.
regblame_add_library(regblame_fmt PRIVATE regblame_targets regblame_toolchains  nlohmann_json::nlohmann_json
                     regblame_toml "${IBERTY_LIBRARY}" "${XXHASH_LIBRARY}")
# The three call each other, and GNU ld goes through a list of archives only once.
set_target_properties(regblame_core PROPERTIES LINK_INTERFACE_MULTIPLICITY 4)
