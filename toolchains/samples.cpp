#include "toolchains/samples.hpp"

namespace regblame::toolchains {
namespace {

constexpr const char* size_header = "#define TAPS 8\n";

}  // namespace

Sample cuda_sample() {
  constexpr const char* source = R"(#include "taps.h"
__global__ void __launch_bounds__(128) smooth(float* x) {
  float sum = 0;
  for (int tap = 0; tap < TAPS; ++tap) sum += x[threadIdx.x + 128 * tap];
  x[threadIdx.x] = sum;
}
)";
  return {.files = {{"taps.h", size_header}, {"smooth.cu", source}},
          .sources = {"smooth.cu"},
          .flags = {},
          .link_flags = {},
          .kernel = "smooth"};
}

Sample loop_sample(const std::string& directive) {
  const std::string source =
      "#include \"taps.h\"\nfloat x[1024], y[1024];\nvoid smooth(void) {\n#pragma " + directive + R"(
  for (int i = 0; i < 1000; ++i) y[i] = x[i] + x[i + TAPS];
}
int main(void) {
  smooth();
  return 0;
}
)";
  return {.files = {{"taps.h", size_header}, {"smooth.c", source}},
          .sources = {"smooth.c"},
          .flags = {},
          .link_flags = {},
          .kernel = "smooth"};
}

}  // namespace regblame::toolchains
