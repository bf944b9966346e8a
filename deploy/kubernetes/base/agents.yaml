apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: regatta-agent
spec:
  selector:
    matchLabels: {app: regatta-agent}
  template:
    metadata:
      labels: {app: regatta-agent}
    spec:
      automountServiceAccountToken: false
      nodeSelector:
        regatta/benchmark: "true"
      initContainers:
        - name: give-state-away
          image: regatta-agent:cpu
          command: [chown, "65534:65534", /var/lib/regatta]
          securityContext: {runAsUser: 0}
          volumeMounts:
            - {name: state, mountPath: /var/lib/regatta}
      containers:
        # It has no limit on CPU, which would throttle what it measures.
        - name: agent
          image: regatta-agent:cpu
          args: [join, --token-file=/run/regatta/token, --name=$(NODE), --peer-address=$(ADDRESS)]
          env:
            - name: NODE
              valueFrom:
                fieldRef: {fieldPath: spec.nodeName}
            - name: ADDRESS
              valueFrom:
                fieldRef: {fieldPath: status.podIP}
          resources:
            requests: {cpu: 50m, memory: 64Mi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: state, mountPath: /var/lib/regatta}
            - {name: token, mountPath: /run/regatta, readOnly: true}
      volumes:
        # On the node, so that the agent's identity and spool outlast the pod.
        - name: state
          hostPath: {path: /var/lib/regatta, type: DirectoryOrCreate}
        - name: token
          secret: {secretName: regatta-agent-token}
