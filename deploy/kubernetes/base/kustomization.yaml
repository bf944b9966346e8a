# docs/deployment.md says which two secrets this needs.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: regatta
resources:
  - server.yaml
  - agents.yaml
configMapGenerator:
  - name: regatta-server
    literals:
      # What tokens carry. For machines outside the cluster, make it the service's outer address.
      - REGATTA_ADVERTISE=regatta.regatta.svc:7470
      - REGATTA_METRICS_LISTEN=0.0.0.0:7471
# Name the agent's image in ../cpu or ../cuda. They find it by its name, so a new name here would hide it from them.
images:
  - {name: regatta-server, newName: regatta-server, newTag: 0.1.0}
