# Goes in .github/workflows/. It needs no GPU. The image must have nvcc, git, CMake, Ninja and regblame.
name: GPU registers
on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: write # for 'regblame push'; a fork's pull request gets read access only, which is all that it needs

jobs:
  registers:
    runs-on: ubuntu-latest
    container: ${{ vars.CUDA_BUILD_IMAGE }}
    env:
      BUILD: cmake -B build -G Ninja -DCMAKE_PROJECT_INCLUDE=$(regblame --cmake-include) && cmake --build build
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # a shallow clone lacks the merge base
          filter: blob:none
      - run: git config --global --add safe.directory "$PWD"
      - name: Build
        run: REGBLAME_BUDGET=off sh -c "$BUILD"
      - name: Compare with the merge base
        if: github.event_name == 'pull_request'
        run: |
          regblame pull
          # The base is built only if the figures that main has pushed do not stand for it.
          regblame check --base "origin/$GITHUB_BASE_REF" --command "$BUILD" --format markdown >>"$GITHUB_STEP_SUMMARY"
      - name: Share and check
        if: github.event_name == 'push'
        run: regblame push && regblame check
