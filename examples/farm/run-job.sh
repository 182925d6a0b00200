#!/bin/sh
# Starts job.yaml as a new Kubernetes Job, and waits until it has completed or failed. It prints the
# Job's folder of reports, and exits 1 if a shard wrote no report. See docs/farm.md.
#
#   reports=$(sh run-job.sh [JOB.yaml]) && instep merge "$reports"/*.json
set -eu
kubectl=${KUBECTL:-kubectl}
job=$("$kubectl" create -f "${1:-$(dirname "$0")/job.yaml}" -o 'jsonpath={.metadata.name}')
echo "reports/$job"

# `kubectl wait` takes one condition, so it would not notice that the Job has failed.
while :; do
    conditions=$("$kubectl" get job "$job" -o 'jsonpath={.status.conditions[?(@.status=="True")].type}')
    case " $conditions " in
    *" Complete "*) exit 0 ;;
    *" Failed "*)
        echo "the Job $job has failed: see kubectl describe job $job" >&2
        exit 1
        ;;
    esac
    sleep 2
done
