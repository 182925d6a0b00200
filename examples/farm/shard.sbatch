#!/bin/sh
# One shard of a `verify` or a `hunt`, as a task of a Slurm array job. See docs/farm.md.
#
#   sbatch --array=1-8 shard.sbatch 8 reports instep verify archive
#
# Slurm's indexes go up to 1,000 by default. For later shards, set SHARD_OFFSET, which is added to them.
#
#SBATCH --job-name=instep
#SBATCH --cpus-per-task=1
set -u
# The count is given, and not taken from the array, so that one shard can be run again alone.
shards=$1 reports=$2
shift 2
: "${SLURM_ARRAY_TASK_ID:?give sbatch --array=1-$shards}"
shard=$((SLURM_ARRAY_TASK_ID + ${SHARD_OFFSET:-0}))
report=$reports/shard-$shard.json
mkdir -p "$reports" && rm -f "$report" || exit

# An array with every shard is a new run. Reports from before its first task started are removed, so
# that none stands in for a task that never starts.
if [ "${SLURM_ARRAY_TASK_COUNT:-0}" = "$shards" ]; then
    started=$reports/.started-$SLURM_ARRAY_JOB_ID
    mkdir -p "$started" || exit
    for old in "$reports"/shard-*.json; do
        # shellcheck disable=SC3013 # POSIX has had -nt since 2024, and every sh for longer.
        if [ "$started" -nt "$old" ]; then rm -f "$old"; fi
    done
fi

"$@" --shard "$shard/$shards" --jobs "${SLURM_CPUS_PER_TASK:-1}" --report "$report"
# A bad replay is a result. The task has failed only if it wrote no report.
test -s "$report"
