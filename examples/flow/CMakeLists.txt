cmake_minimum_required(VERSION 3.25)

if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)
  set(CMAKE_CUDA_ARCHITECTURES 80-real)
endif()
project(flow LANGUAGES CUDA)

add_executable(flow src/advect.cu src/diagnostics.cu src/main.cu)
target_compile_features(flow PRIVATE cuda_std_17)
target_compile_options(flow PRIVATE --extended-lambda)
