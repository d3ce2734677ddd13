regblame_add_library(regblame_core)
target_include_directories(regblame_targets SYSTEM PRIVATE "${CUDA_OCCUPANCY_INCLUDE_DIR}")
