#include <cub/device/device_reduce.cuh>

#include "flow.cuh"

float total_mass(const float* field, Grid grid) {
  const int cells = grid.rows * grid.pitch;
  float* sum = nullptr;
  void* scratch = nullptr;
  size_t scratch_bytes = 0;
  cudaMalloc(&sum, sizeof(float));
  cub::DeviceReduce::Sum(scratch, scratch_bytes, field, sum, cells);
  cudaMalloc(&scratch, scratch_bytes);
  cub::DeviceReduce::Sum(scratch, scratch_bytes, field, sum, cells);

  float mass = 0;
  cudaMemcpy(&mass, sum, sizeof mass, cudaMemcpyDeviceToHost);
  cudaFree(scratch);
  cudaFree(sum);
  return mass;
}
