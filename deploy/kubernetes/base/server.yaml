apiVersion: apps/v1
kind: Deployment
metadata:
  name: regatta-server
spec:
  replicas: 2
  selector:
    matchLabels: {app: regatta-server}
  template:
    metadata:
      labels: {app: regatta-server}
    spec:
      automountServiceAccountToken: false
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app: regatta-server}
      containers:
        - name: server
          image: regatta-server
          envFrom:
            - configMapRef: {name: regatta-server}
          env:
            - name: REGATTA_DATABASE_URL
              valueFrom:
                secretKeyRef: {name: regatta-database, key: url}
          ports:
            - {name: grpc, containerPort: 7470}
            - {name: metrics, containerPort: 7471}
          # Without its database a server is not ready, and restarting it would not help.
          readinessProbe:
            httpGet: {path: /healthz, port: metrics, scheme: HTTPS}
            periodSeconds: 5
          livenessProbe:
            tcpSocket: {port: grpc}
          startupProbe: # Migrations come first.
            tcpSocket: {port: grpc}
            periodSeconds: 2
            failureThreshold: 300
          resources:
            requests: {cpu: 250m, memory: 256Mi}
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
---
apiVersion: v1
kind: Service
metadata:
  name: regatta
spec:
  selector: {app: regatta-server}
  ports:
    - {name: grpc, port: 7470}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: regatta-server
spec:
  minAvailable: 1
  selector:
    matchLabels: {app: regatta-server}
