# A `verify` in eight shards, as a Kubernetes Indexed Job. Start it with run-job.sh. See docs/farm.md.
# Set these:
#   the image, which needs `sh`. Pin its tag, so that all shards run one build;
#   the program's name, if it is not `instep`;
#   the claim, which must be ReadWriteMany for pods on several nodes;
#   `completions` and SHARDS, to the same number.
apiVersion: batch/v1
kind: Job
metadata:
  # Each run is a new Job with its own folder of reports, so an earlier run cannot pass for it.
  generateName: instep-verify-
spec:
  completionMode: Indexed
  completions: 8
  parallelism: 8
  backoffLimitPerIndex: 2
  # The Job fails after 8 hours, even if a pod can never start.
  activeDeadlineSeconds: 28800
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
            - name: JOB_NAME
              valueFrom:
                fieldRef:
                  fieldPath: metadata.labels['batch.kubernetes.io/job-name']
          command:
            - sh
            - -c
            # An index counts from 0, and a shard from 1. A bad replay is a result, so the pod has
            # failed only if it wrote no report.
            - |
              shard=$((JOB_COMPLETION_INDEX + 1))
              report=reports/$JOB_NAME/shard-$shard.json
              mkdir -p "reports/$JOB_NAME" && rm -f "$report" || exit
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
