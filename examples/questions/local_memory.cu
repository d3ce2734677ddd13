// Why does it use local memory? Three reasons that are not a shortage of registers.

__global__ void histogram(int* out, const unsigned char* bytes, int count) {
  int bins[32] = {};
  for (int i = 0; i < count; ++i) ++bins[bytes[i] % 32];
  out[threadIdx.x] = bins[threadIdx.x % 32];
}

__global__ void wave(double* values) {
  values[threadIdx.x] = sin(values[threadIdx.x]);
}

__device__ int paths(int steps) {
  return steps < 2 ? 1 : paths(steps - 1) + paths(steps - 2);
}

__global__ void count_paths(int* steps) {
  steps[threadIdx.x] = paths(steps[threadIdx.x]);
}
