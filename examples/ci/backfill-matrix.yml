# Goes in .github/workflows/. Started by hand, it measures the last 500 commits on eight machines at once.
# The lines to adapt are marked CHANGE. Give them the values that github-actions.yml has, so that both make one history.
name: GPU registers of old commits
on: workflow_dispatch

permissions:
  contents: write # for 'regblame push'

jobs:
  backfill:
    runs-on: ubuntu-latest
    container: nvidia/cuda:13.0.1-devel-ubuntu24.04 # CHANGE to the toolkit that you release with
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4, 5, 6, 7, 8]
    env:
      SHARD: ${{ matrix.shard }}/8
      # CHANGE to your own command.
      CONFIGURE: cmake -B build -G Ninja -DCMAKE_BUILD_TYPE=Release -DCMAKE_CUDA_ARCHITECTURES=80
    steps:
      # The image has no git, CMake or Ninja. CHANGE: add the packages that your project needs.
      - run: apt-get update && apt-get install -y --no-install-recommends ca-certificates git g++ cmake ninja-build
        env:
          DEBIAN_FRONTEND: noninteractive
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          submodules: recursive
      # CHANGE OWNER to the account that has regblame's repository.
      - run: git clone -q --depth 1 "$GITHUB_SERVER_URL/OWNER/regblame" "$RUNNER_TEMP/sources"
      - run: |
          "$RUNNER_TEMP/sources/scripts/action" install
          git config --global --add safe.directory "$PWD"
      - run: |
          range=HEAD # all of a shorter history
          if git rev-parse -q --verify HEAD~500 >/dev/null; then range=HEAD~500..; fi
          regblame pull
          regblame backfill "$range" --configure "$CONFIGURE" --shard "$SHARD"
      - if: always() # a job that ran out of time has done the newest commits
        run: regblame push
