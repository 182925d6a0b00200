# A `verify` in eight shards, as a Kubernetes Indexed Job. See docs/farm.md.
# Set these:
#   the image, which needs `sh`. Pin its tag, so that all shards run one build;
#   the program's name, if it is not `instep`;
#   the claim, which must be ReadWriteMany for pods on several nodes;
#   `completions` and SHARDS, to the same number.
apiVersion: batch/v1
kind: Job
metadata:
  name: instep-verify
spec:
  completionMode: Indexed
  completions: 8
  parallelism: 8
  backoffLimitPerIndex: 2
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: shard
          image: your-game:1.0.0
          workingDir: /data
          env:
            - name: SHARDS
              value: "8"
          command:
            - sh
            - -c
            # An index counts from 0, and a shard from 1. A bad replay is a result, so the pod has
            # failed only if it wrote no report.
            - |
              shard=$((JOB_COMPLETION_INDEX + 1))
              report=reports/shard-$shard.json
              mkdir -p reports && rm -f "$report" || exit
              instep verify archive --shard "$shard/$SHARDS" --jobs 1 --report "$report"
              test -s "$report"
          resources:
            requests: { cpu: "1", memory: 2Gi }
            limits: { memory: 2Gi }
          volumeMounts:
            - { name: data, mountPath: /data }
      volumes:
        - name: data
          persistentVolumeClaim: { claimName: replays }
