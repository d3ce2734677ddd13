// Which lines hold the registers? The bounds leave 32, and the window needs more.

constexpr int taps = 40;

__device__ inline float energy(const float (&window)[taps], float shift) {
  float sum = 0;
#pragma unroll
  for (int i = 0; i < taps; ++i) sum += (window[i] - shift) * window[taps - 1 - i];
  return sum;
}

__global__ void __launch_bounds__(1024, 2) correlate(float* out, const float* signal, int shifts) {
  float window[taps];
#pragma unroll
  for (int i = 0; i < taps; ++i) window[i] = signal[threadIdx.x + i];
#pragma unroll 1
  for (int shift = 0; shift < shifts; ++shift) {
    out[threadIdx.x * shifts + shift] = energy(window, shift);
  }
}
