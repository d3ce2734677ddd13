# What core asks of targets and toolchains it declares itself; their registries define it.
regblame_add_library(fmt::fmt PRIVATE regblame_targets regblame_toolchains  nlohmann_json::nlohmann_json
                     tomlplusplus::tomlplusplus "${IBERTY_LIBRARY}" "${XXHASH_LIBRARY}")
