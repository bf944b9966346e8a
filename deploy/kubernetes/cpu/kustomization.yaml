# The servers, with agents that use only CPUs.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../base
images:
  - {name: regatta-agent, newName: regatta-agent, newTag: cpu}
