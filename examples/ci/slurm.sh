#!/bin/bash
# Submits a campaign as a Slurm array, and a job that merges its shards into OUT/merged.
#
#   slurm.sh OUT SHARDS [flags of layoutfuzz run]
#   SBATCH_GRES=gpu:1 slurm.sh nightly 8 --target flaggems --device cuda --time 2h
#
# OUT must be on a file system that every node sees. Choose the partition, GPUs and time limit with
# sbatch's own SBATCH_* variables. A task that is preempted or requeued resumes where it stopped.
set -euo pipefail

if (($# < 3)); then
  echo "usage: $0 OUT SHARDS [flags of layoutfuzz run]" >&2
  exit 2
fi
out=$(realpath -m "$1")
shards=$2
shift 2
mkdir -p "$out/logs"

array=$(sbatch --parsable --job-name layoutfuzz --array "1-$shards" --requeue \
  --output "$out/logs/shard-%a.log" --open-mode append /dev/stdin "$out" "$@" <<'SHARD'
#!/bin/bash
out=$1
shift
# Status 1 means findings, which the merge reports once.
layoutfuzz run "$@" --shard auto --resume --out "$out/shard-$SLURM_ARRAY_TASK_ID" || test $? -eq 1
SHARD
)

sbatch --job-name layoutfuzz-merge --dependency "afterany:${array%%;*}" --gres none \
  --output "$out/logs/merge.log" /dev/stdin "$out" <<'MERGE'
#!/bin/bash
# A shard that never started has no summary; merge then names it as missing.
parts=("$1"/shard-*/summary.json)
exec layoutfuzz merge "${parts[@]%/summary.json}" --out "$1/merged"
MERGE
