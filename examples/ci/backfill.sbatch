#!/bin/sh
# Measures the last 500 commits in a Slurm array: sbatch backfill.sbatch URL
# URL is your project's git repository, which you must be able to push to. RANGE=v1.0.. chooses other commits.
# It needs no GPU, but regblame, git, the compiler, CMake and Ninja on PATH.
# Each task has a clone and a database of its own, on its node's disk.
#SBATCH --array=1-16
#SBATCH --cpus-per-task=8
#SBATCH --time=02:00:00
set -eu
export REGBLAME_NO_DAEMON=1

# CHANGE to your own command. Name the architectures: with no GPU, "native" finds none.
configure='cmake -B build -G Ninja -DCMAKE_BUILD_TYPE=Release -DCMAKE_CUDA_ARCHITECTURES=80'

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
git clone -q --recurse-submodules "$1" "$work/project"
cd "$work/project"

recent=HEAD # all of a shorter history
if git rev-parse -q --verify HEAD~500 >/dev/null; then recent=HEAD~500..; fi
regblame pull
regblame backfill "${RANGE:-$recent}" --configure "$configure" \
  --shard "$SLURM_ARRAY_TASK_ID/$SLURM_ARRAY_TASK_COUNT" -j "$SLURM_CPUS_PER_TASK"
regblame push
