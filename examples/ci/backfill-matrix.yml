# Goes in .github/workflows/. Started by hand, it measures old commits on eight machines at once.
# The image must have nvcc, git, CMake, Ninja and regblame.
name: GPU registers of old commits
on: workflow_dispatch

permissions:
  contents: write # for 'regblame push'

jobs:
  backfill:
    runs-on: ubuntu-latest
    container: ${{ vars.CUDA_BUILD_IMAGE }}
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4, 5, 6, 7, 8]
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - run: git config --global --add safe.directory "$PWD"
      - name: Build today's state, for its commands
        run: cmake -B build -G Ninja -DCMAKE_CUDA_COMPILER_LAUNCHER=regblame-launch && cmake --build build
        env:
          REGBLAME_BUDGET: "off"
      - run: regblame pull
      - run: regblame backfill HEAD~500.. --shard ${{ matrix.shard }}/8
      - if: always() # a job that ran out of time has done the newest commits
        run: regblame push
