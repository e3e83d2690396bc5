apiVersion: apps/v1
kind: Deployment
metadata:
  name: prefect-worker
spec:
  replicas: 1
  selector:
    matchLabels: { app.kubernetes.io/name: prefect-worker }
  template:
    metadata:
      labels: { app.kubernetes.io/name: prefect-worker }
      annotations:
        cluster-autoscaler.kubernetes.io/safe-to-evict: "false" # flow runs live in this pod
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext: { runAsNonRoot: true, seccompProfile: { type: RuntimeDefault } }
      initContainers:
        - &container
          name: register
          image: sentopic-cpu
          args: [sh, -c, prefect work-pool create sentopic --type process --overwrite && prefect --no-prompt deploy --all]
          envFrom: [{ configMapRef: { name: sentopic } }, { secretRef: { name: sentopic } }]
          resources:
            requests: { cpu: 500m, memory: 2Gi }
            limits: { memory: 2Gi }
          securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: [ALL] } }
      containers:
        - <<: *container
          name: worker
          args: [prefect, worker, start, --pool, sentopic, --with-healthcheck]
          livenessProbe:
            httpGet: { path: /health, port: 8080 }
            timeoutSeconds: 5
            failureThreshold: 30
