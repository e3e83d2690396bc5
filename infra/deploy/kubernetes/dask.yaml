# One list, so that the GPU group can share the CPU workers' anchors.
apiVersion: v1
kind: List
items:
  - apiVersion: kubernetes.dask.org/v1
    kind: DaskCluster
    metadata:
      name: sentopic
    spec:
      scheduler:
        spec:
          <<: &pod
            automountServiceAccountToken: false
            enableServiceLinks: false
            securityContext: { runAsNonRoot: true, fsGroup: 10001, seccompProfile: { type: RuntimeDefault } }
          containers:
            - name: scheduler
              image: sentopic-cpu
              args: [dask, scheduler, --no-dashboard]
              ports:
                - { name: tcp-comm, containerPort: 8786, protocol: TCP }
                - { name: http-dashboard, containerPort: 8787, protocol: TCP }
              readinessProbe: &healthy
                httpGet: { path: /health, port: http-dashboard }
                timeoutSeconds: 5
              # Patient, because a restart loses the work in hand, and a task may hold the interpreter for a while.
              livenessProbe: &alive
                <<: *healthy
                failureThreshold: 30
              resources:
                requests: { cpu: 500m, memory: 1Gi }
                limits: { memory: 1Gi }
              securityContext: &unprivileged { allowPrivilegeEscalation: false, capabilities: { drop: [ALL] } }
        service:
          type: ClusterIP
          selector: { dask.org/cluster-name: sentopic, dask.org/component: scheduler }
          ports: # the operator finds them by these names
            - { name: tcp-comm, port: 8786, targetPort: tcp-comm, protocol: TCP }
            - { name: http-dashboard, port: 8787, targetPort: http-dashboard, protocol: TCP }
      worker:
        replicas: 4
        spec:
          <<: *pod
          volumes: &volumes [{ name: encoders, emptyDir: {} }]
          containers:
            - &worker
              name: worker
              image: sentopic-cpu
              # The operator supplies the name and the scheduler's address. Dask holds only receipts, so its own
              # memory limit could spill nothing and would pause a worker for good.
              args: [dask, worker, --name=$(DASK_WORKER_NAME), --nthreads=1, --memory-limit=0, "--dashboard-address=:8788"]
              envFrom: [{ configMapRef: { name: sentopic } }, { secretRef: { name: sentopic } }]
              ports: [{ name: http-dashboard, containerPort: 8788, protocol: TCP }]
              livenessProbe: *alive
              resources: # torch gets as many threads as the CPU limit
                limits: { cpu: "2", memory: 4Gi }
              securityContext: *unprivileged
              volumeMounts: [{ name: encoders, mountPath: /home/sentopic/.cache/huggingface }]

  - apiVersion: kubernetes.dask.org/v1
    kind: DaskWorkerGroup
    metadata:
      name: sentopic-gpu
    spec:
      cluster: sentopic
      worker:
        replicas: 1
        spec:
          <<: *pod
          volumes: *volumes
          tolerations: [{ key: nvidia.com/gpu, operator: Exists, effect: NoSchedule }]
          containers:
            - <<: *worker
              image: sentopic-gpu
              args: [dask, worker, --name=$(DASK_WORKER_NAME), --nthreads=1, --memory-limit=0, "--dashboard-address=:8788", --resources, GPU=1]
              resources:
                limits: { cpu: "4", memory: 8Gi, nvidia.com/gpu: "1" }
