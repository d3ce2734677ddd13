// It launches with 1024 threads in release, and with -G it asks for too many resources.

#define EACH(DO) DO(a) DO(b) DO(c) DO(d) DO(e) DO(f) DO(g) DO(h) DO(i) DO(j)
#define LOAD(x) const double x##0 = *in++, x##1 = *in++, x##2 = *in++, x##3 = *in++;
#define ADD(x) +x##0 + x##1 + x##2 + x##3

__global__ void gather(double* out, const double* in) {
  EACH(LOAD)
  out[threadIdx.x] = 0 EACH(ADD);
}
