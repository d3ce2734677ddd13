# Goes in .github/workflows/. It needs no GPU, variable or secret. The lines to adapt are marked CHANGE.
name: GPU registers
on:
  push:
    branches: [main] # CHANGE if your default branch has another name
  pull_request:
  merge_group:

permissions:
  # To share main's measurements. A fork's pull request gets read access only, which is all that it needs.
  contents: write

jobs:
  registers:
    runs-on: ubuntu-latest
    # CHANGE to the toolkit that you release with, on Ubuntu 24.04, Debian 12 or later. For HIP: rocm/dev-ubuntu-24.04
    container: nvidia/cuda:13.0.1-devel-ubuntu24.04
    steps:
      # The image has no git, CMake or Ninja, and without git the next step makes no repository.
      # CHANGE: add the packages that your project needs.
      - run: apt-get update && apt-get install -y --no-install-recommends ca-certificates git g++ cmake ninja-build
        env:
          DEBIAN_FRONTEND: noninteractive
      - uses: actions/checkout@v4
        with:
          submodules: recursive
      - uses: OWNER/regblame@main # CHANGE OWNER to the account that has regblame's repository; a tag or commit pins it
        with:
          # CHANGE to your own command. Name the architectures: with no GPU, "native" finds none.
          configure: cmake -B build -G Ninja -DCMAKE_BUILD_TYPE=Release -DCMAKE_CUDA_ARCHITECTURES=80
