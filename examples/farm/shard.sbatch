#!/bin/sh
# One shard of a `verify` or a `hunt`, as a task of a Slurm array job. See docs/farm.md.
#
#   sbatch --array=1-8 shard.sbatch 8 reports instep verify archive
#
#SBATCH --job-name=instep
#SBATCH --cpus-per-task=1
set -u
# The count is given, and not taken from the array, so that one shard can be run again alone.
shards=$1 reports=$2
shift 2
: "${SLURM_ARRAY_TASK_ID:?give sbatch --array=1-$shards}"
report=$reports/shard-$SLURM_ARRAY_TASK_ID.json
mkdir -p "$reports" && rm -f "$report" || exit

"$@" --shard "$SLURM_ARRAY_TASK_ID/$shards" --jobs "${SLURM_CPUS_PER_TASK:-1}" --report "$report"
# A bad replay is a result. The task has failed only if it wrote no report.
test -s "$report"
