# The JSON beside this file is written by tools/dashboards.
apiVersion: 1

providers:
  - name: Regatta
    folder: Regatta
    type: file
    options:
      path: /etc/grafana/provisioning/dashboards
