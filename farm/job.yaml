# A `verify` in eight shards, as a Kubernetes Indexed Job. See docs/farm.md.
# Set the image and the claim. Keep `completions` and SHARDS the same.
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
          image: your-game:latest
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
            requests: { cpu: "1", memory: 1Gi }
            limits: { memory: 1Gi }
          volumeMounts:
            - { name: data, mountPath: /data }
      volumes:
        - name: data
          persistentVolumeClaim: { claimName: replays }
