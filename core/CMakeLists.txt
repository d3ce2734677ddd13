regblame_add_library(fmt::fmt PRIVATE Boost::headers nlohmann_json::nlohmann_json tomlplusplus::tomlplusplus
                     "${IBERTY_LIBRARY}" "${XXHASH_LIBRARY}")
target_include_directories(regblame_core SYSTEM PRIVATE "${CUDA_OCCUPANCY_INCLUDE_DIR}")
