# It keeps statistics and statuses up to date. It has no port to probe, so watch the alert
# LabelfuseStatisticsBehind. Any number may run at once.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: updater
spec:
  replicas: 1
  selector:
    matchLabels: {app: updater}
  template:
    metadata:
      labels: {app: updater}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      terminationGracePeriodSeconds: 45
      containers:
        - name: updater
          image: labelfuse-api
          args: [updater]
          envFrom:
            - configMapRef: {name: labelfuse}
            - secretRef: {name: labelfuse}
          env:
            - {name: OMP_NUM_THREADS, value: "2"}
          resources:
            requests: {cpu: 500m, memory: 1Gi}
            limits: {memory: 4Gi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
