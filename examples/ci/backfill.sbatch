#!/bin/sh
# Measures old commits in a Slurm array: sbatch backfill.sbatch URL
# It needs no GPU. Each task has a clone and a database of its own, on its node's disk.
#SBATCH --array=1-16
#SBATCH --cpus-per-task=8
#SBATCH --time=02:00:00
set -eu
export REGBLAME_BUDGET=off REGBLAME_NO_DAEMON=1

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
git clone -q "$1" "$work/project"
cd "$work/project"

cmake -B build -G Ninja -DCMAKE_CUDA_COMPILER_LAUNCHER=regblame-launch
cmake --build build -j "$SLURM_CPUS_PER_TASK"
regblame pull
regblame backfill "${RANGE:-HEAD~500..}" --shard "$SLURM_ARRAY_TASK_ID/$SLURM_ARRAY_TASK_COUNT" -j "$SLURM_CPUS_PER_TASK"
regblame push
