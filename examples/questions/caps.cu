// Which cap should I set? Left alone, ptxas spends registers to have many loads under way at once.

__device__ inline float at(const float* field, int size, int row, int column) {
  row += row < 0 ? size : -(row >= size) * size;
  column += column < 0 ? size : -(column >= size) * size;
  return field[long(row) * size + column];
}

__global__ void diffuse(float* to, const float* from, int size) {
  const int row = blockIdx.y;
  const int column = blockIdx.x * blockDim.x + threadIdx.x;
  float sum = 0;
#pragma unroll
  for (int k = -3; k <= 3; ++k) sum += (at(from, size, row + k, column) + at(from, size, row, column + k)) * (5 - k);
  to[long(row) * size + column] = sum;
}
