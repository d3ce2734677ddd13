regblame_add_library(regblame_model PRIVATE nlohmann_json::nlohmann_json ${ELF_LIBRARY} "${LZ4_LIBRARY}" "${ZSTD_LIBRARY}")
target_include_directories(regblame_targets SYSTEM PRIVATE "${CUDA_OCCUPANCY_INCLUDE_DIR}")
