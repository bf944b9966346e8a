apiVersion: 1

datasources:
  - name: Prometheus
    uid: regatta-prometheus
    type: prometheus
    access: proxy
    url: http://127.0.0.1:9090
    isDefault: true
  - name: PostgreSQL
    uid: regatta-postgres
    type: grafana-postgresql-datasource
    url: 127.0.0.1:5432
    user: regatta_reader
    jsonData: {database: regatta, sslmode: disable, postgresVersion: 1500}
    secureJsonData:
      password: $REGATTA_READER_PASSWORD
