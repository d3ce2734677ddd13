// What does each option cost?

__global__ void react(double* state, int steps) {
  double u = state[threadIdx.x];
  for (int step = 0; step < steps; ++step) {
    double rate = -0.5 * u;
#ifdef CHEMISTRY
    rate += exp(-1 / u) * pow(u, 1.5);
#endif
#ifdef RADIATION
    rate -= erfc(u) * log(u) + cbrt(rate);
#endif
    u += 0.01 * rate;
  }
  state[threadIdx.x] = u;
}
