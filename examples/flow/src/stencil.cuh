#pragma once

#include <cstdint>

#include "flow.cuh"

__device__ inline int wrap(int index, int size) {
  return index < 0 ? index + size : index - (index >= size) * size;
}

template <class Real>
__device__ Real sample(const Real* field, Grid grid, int row, int column) {
  row = wrap(row, grid.rows);
  column = wrap(column, grid.columns);
  int cell = row * grid.pitch + column;
  return field[cell];
}

/// The slope along (down, right), from `Reach` cells on either side.
template <class Real, int Reach>
__device__ Real slope(const Real* field, Grid grid, int row, int column, int down, int right) {
  Real sum = 0;
  Real weight = Real(Reach) / (Reach + 1);
#pragma unroll
  for (int k = 1; k <= Reach; ++k) {
    const Real ahead = sample(field, grid, row + k * down, column + k * right);
    const Real behind = sample(field, grid, row - k * down, column - k * right);
    sum += weight / k * (ahead - behind);
    weight *= -Real(Reach - k) / (Reach + k + 1);
  }
  return sum;
}
