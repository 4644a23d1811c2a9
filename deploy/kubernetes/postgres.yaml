# One Postgres with no failover. Prefer a managed one: drop this file and change the secret's URL.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: postgres
spec:
  serviceName: postgres
  selector:
    matchLabels: {app: postgres}
  template:
    metadata:
      labels: {app: postgres}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 999
        fsGroup: 999
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: postgres
          image: postgres:15
          args: [-c, shared_buffers=1GB, -c, max_wal_size=4GB, -c, max_connections=200]
          env:
            - {name: POSTGRES_USER, value: labelfuse}
            - {name: PGDATA, value: /var/lib/postgresql/data/labelfuse}
            - name: POSTGRES_PASSWORD
              valueFrom:
                secretKeyRef: {name: labelfuse, key: POSTGRES_PASSWORD}
          ports:
            - containerPort: 5432
          readinessProbe:
            exec: {command: [pg_isready, --host, 127.0.0.1, --username, labelfuse]}
            periodSeconds: 5
          resources:
            requests: {cpu: "1", memory: 4Gi}
          volumeMounts:
            - {name: data, mountPath: /var/lib/postgresql/data}
            - {name: shared-memory, mountPath: /dev/shm}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
      volumes:
        # Parallel queries and index builds need more than a container's 64 MB.
        - name: shared-memory
          emptyDir: {medium: Memory, sizeLimit: 1Gi}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 20Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: postgres
spec:
  clusterIP: None
  selector: {app: postgres}
  ports:
    - {name: postgres, port: 5432}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: postgres
spec:
  podSelector:
    matchLabels: {app: postgres}
  ingress:
    - from:
        - podSelector: {}  # this namespace only
      ports:
        - port: 5432
