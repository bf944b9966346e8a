# The servers, with CUDA agents. Each claims GPUs from NVIDIA's device plugin: set the number to a node's.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../base
images:
  - {name: regatta-agent, newName: regatta-agent, newTag: cuda}
patches:
  - patch: |-
      apiVersion: apps/v1
      kind: DaemonSet
      metadata:
        name: regatta-agent
      spec:
        template:
          spec:
            tolerations:
              - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
            containers:
              - name: agent
                resources:
                  limits: {nvidia.com/gpu: 1}
                volumeMounts:
                  - {name: shared-memory, mountPath: /dev/shm}
            volumes:
              - name: shared-memory
                emptyDir: {medium: Memory}
