# The API and the workers refuse to start, and are restarted, until this has run.
apiVersion: batch/v1
kind: Job
metadata:
  name: migrate
spec:
  backoffLimit: 10
  ttlSecondsAfterFinished: 300  # a Job cannot be changed, so it must be gone before an upgrade
  template:
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      restartPolicy: OnFailure
      containers:
        - name: migrate
          image: labelfuse-api
          args: [migrate]
          envFrom:
            - configMapRef: {name: labelfuse}
            - secretRef: {name: labelfuse}
          resources:
            requests: {cpu: 100m, memory: 256Mi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
