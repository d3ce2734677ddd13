#include <cstdio>
#include <utility>

#include "flow.cuh"

template <class Body>
__global__ void for_each_cell(Grid grid, Body body) {
  const int column = blockIdx.x * blockDim.x + threadIdx.x;
  if (column < grid.columns) body(blockIdx.y, column);
}

void drop_dye(float* field, Grid grid) {
  for_each_cell<<<dim3((grid.columns + 255) / 256, grid.rows), 256>>>(grid, [=] __device__(int row, int column) {
    const float distance = hypotf(row - grid.rows / 2.0f, column - grid.columns / 2.0f);
    field[size_t(row) * grid.pitch + column] = expf(-distance * distance / 200);
  });
}

int main() {
  const Grid grid{512, 512, 512};
  float* now = nullptr;
  float* next = nullptr;
  for (float** field : {&now, &next}) {
    if (const cudaError_t error = cudaMalloc(field, sizeof(float) * grid.rows * grid.pitch)) {
      std::fprintf(stderr, "flow: %s\n", cudaGetErrorString(error));
      return 1;
    }
  }
  drop_dye(now, grid);
  std::printf("mass at the start: %g\n", total_mass(now, grid));
  for (int time = 0; time < 100; ++time) {
    step(next, now, grid, 0.05f, 0.02f);
    std::swap(now, next);
  }
  std::printf("mass at the end: %g\n", total_mass(now, grid));
}
