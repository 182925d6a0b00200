# Hosts for a matchmaker to fill, one on each node. See docs/hosting.md.
# First make the token that they share:
#   kubectl create secret generic instep-admin --from-literal=token="$(openssl rand -hex 32)"
# Set these:
#   the image, built from Containerfile;
#   `--advertise`, if players cannot reach a node at its own IPv4 address;
#   `--max-matches` and the resources, from your own measurements;
#   the grace period, to your longest match;
#   the label `instep-admin: "true"`, on your matchmaker's and Prometheus's pods.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: instep-host
spec:
  serviceName: instep-host
  replicas: 3
  podManagementPolicy: Parallel
  selector:
    matchLabels: { app: instep-host }
  template:
    metadata:
      labels: { app: instep-host }
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "8080"
    spec:
      # The drain: SIGTERM stops new matches, and the host exits once its last match has ended.
      terminationGracePeriodSeconds: 3600
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: host
          image: your-game:1.0.0
          # These follow the flags in the image's entry point.
          args: ["--advertise=$(NODE_IP):7777", "--max-matches=150", "--workers=2"]
          env:
            - name: NODE_IP
              valueFrom:
                fieldRef: { fieldPath: status.hostIP }
          ports:
            - { name: players, containerPort: 7777, hostPort: 7777, protocol: UDP }
            - { name: admin, containerPort: 8080 }
          # A host answers only after it has resumed its matches.
          startupProbe:
            httpGet: { path: /healthz, port: admin }
            periodSeconds: 2
            failureThreshold: 300
          livenessProbe:
            httpGet: { path: /healthz, port: admin }
            timeoutSeconds: 5
            # A stuck host cannot drain, and its players give up after a minute.
            terminationGracePeriodSeconds: 1
          # Ready means that it would take a new match.
          readinessProbe:
            httpGet: { path: "/healthz?ready", port: admin }
            periodSeconds: 2
            failureThreshold: 1
          # A limit on the processor would delay ticks.
          resources:
            requests: { cpu: "2", memory: 2Gi }
            limits: { memory: 2Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: data, mountPath: /data }
            - { name: token, mountPath: /data/admin.token, subPath: token, readOnly: true }
      volumes:
        - name: token
          secret: { secretName: instep-admin, defaultMode: 0440 }
  volumeClaimTemplates:
    - metadata: { name: data }
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 100Gi }
---
# Each host by name, as instep-host-0.instep-host:8080, even while it is full or draining.
apiVersion: v1
kind: Service
metadata:
  name: instep-host
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: { app: instep-host }
  ports:
    - { name: admin, port: 8080 }
---
# Only the hosts that have room. Look this name up to choose a host for a new match.
apiVersion: v1
kind: Service
metadata:
  name: instep-host-ready
spec:
  clusterIP: None
  selector: { app: instep-host }
  ports:
    - { name: admin, port: 8080 }
---
# The API is plain HTTP, so only labelled pods may reach it.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: instep-host
spec:
  podSelector:
    matchLabels: { app: instep-host }
  policyTypes: [Ingress]
  ingress:
    - ports:
        - { port: 7777, protocol: UDP }
    - from:
        - namespaceSelector: {}
          podSelector:
            matchLabels: { instep-admin: "true" }
      ports:
        - { port: 8080, protocol: TCP }
