# A worker has no port to probe. If one hangs or dies, its job's lease runs out and another takes it.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: worker
spec:
  replicas: 1
  selector:
    matchLabels: {app: worker}
  template:
    metadata:
      labels: {app: worker}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      # Time for a running job to end.
      terminationGracePeriodSeconds: 600
      containers:
        - name: worker
          image: labelfuse-worker
          args: [worker, --queue, cpu]
          envFrom:
            - configMapRef: {name: labelfuse}
            - secretRef: {name: labelfuse}
          env:
            - {name: OMP_NUM_THREADS, value: "2"}
          resources:
            requests: {cpu: "1", memory: 4Gi}
            limits: {memory: 6Gi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: gpu-worker
spec:
  replicas: 1
  strategy: {type: Recreate}  # a second pod would wait for a second GPU
  selector:
    matchLabels: {app: gpu-worker}
  template:
    metadata:
      labels: {app: gpu-worker}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      # A bert job resumes from its checkpoint, so it is not waited for.
      terminationGracePeriodSeconds: 30
      tolerations:
        - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
      containers:
        - name: worker
          image: labelfuse-worker-cuda
          args: [worker, --queue, gpu]
          envFrom:
            - configMapRef: {name: labelfuse}
            - secretRef: {name: labelfuse}
          env:
            - {name: LABELFUSE_DEVICE, value: cuda}
          resources:
            requests: {cpu: "2", memory: 8Gi, ephemeral-storage: 20Gi}
            limits: {memory: 16Gi, nvidia.com/gpu: 1}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
