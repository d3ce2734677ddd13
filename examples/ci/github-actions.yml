# Goes in .github/workflows/. It needs no GPU. The image must be Debian 12, Ubuntu 24.04 or later, with nvcc and git.
name: GPU registers
on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: write # to share main's figures; a fork's pull request gets read access only, which is all that it needs

jobs:
  registers:
    runs-on: ubuntu-latest
    container: ${{ vars.CUDA_BUILD_IMAGE }}
    steps:
      - uses: actions/checkout@v4
      - uses: OWNER/regblame@main # where you have regblame
        with:
          build: cmake -B build -G Ninja -DCMAKE_PROJECT_INCLUDE="$(regblame --cmake-include)" && cmake --build build
