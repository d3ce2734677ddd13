// What do the numbers mean? One kernel with shared memory and a function that is not inlined.

__device__ __noinline__ float weight(float x) {
  return 1 / (1 + x * x);
}

__global__ void smooth(float* values) {
  __shared__ float tile[258];
  tile[threadIdx.x + 1] = values[threadIdx.x];
  __syncthreads();
  values[threadIdx.x] = weight(tile[threadIdx.x]) + weight(tile[threadIdx.x + 2]);
}
