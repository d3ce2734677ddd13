#include "stencil.cuh"

template <class Real, int Reach>
__global__ void advect(Real* to, const Real* from, Grid grid, Real wind_x, Real wind_y) {
  const int column = blockIdx.x * blockDim.x + threadIdx.x;
  const int row = blockIdx.y * blockDim.y + threadIdx.y;
  if (column >= grid.columns || row >= grid.rows) return;
  const Real along_x = slope<Real, Reach>(from, grid, row, column, 0, 1);
  const Real along_y = slope<Real, Reach>(from, grid, row, column, 1, 0);
  to[size_t(row) * grid.pitch + column] = sample(from, grid, row, column) - wind_x * along_x - wind_y * along_y;
}

void step(float* to, const float* from, Grid grid, float wind_x, float wind_y) {
  const dim3 block(32, 32);
  const dim3 blocks((grid.columns + 31) / 32, (grid.rows + 31) / 32);
  if (grid.columns < 64 || grid.rows < 64) {
    advect<float, 1><<<blocks, block>>>(to, from, grid, wind_x, wind_y);
  } else {
    advect<float, 4><<<blocks, block>>>(to, from, grid, wind_x, wind_y);
  }
}
