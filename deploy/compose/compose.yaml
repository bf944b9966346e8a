# PostgreSQL, the server, Prometheus and Grafana. docs/deployment.md says how to start it.
#
# They share one network namespace, so that all that passes between them is on loopback.
name: regatta

x-beside-postgres: &beside-postgres
  network_mode: service:postgres
  restart: unless-stopped
  depends_on:
    postgres: {condition: service_healthy, restart: true}

services:
  postgres:
    image: postgres:18
    command: [-c, listen_addresses=127.0.0.1, -c, jit=off]
    restart: unless-stopped
    environment:
      POSTGRES_USER: regatta
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}
      POSTGRES_INITDB_ARGS: --auth-host=scram-sha-256
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1]
      interval: 2s
      retries: 30
    ports:
      - 7470:7470 # The server, with TLS.
      - 127.0.0.1:3000:3000 # Grafana, for this machine alone.
    volumes:
      - postgres:/var/lib/postgresql

  server:
    <<: *beside-postgres
    build: {context: ../.., dockerfile: deploy/docker/server.Dockerfile}
    environment:
      REGATTA_DATABASE_URL: postgresql://regatta@127.0.0.1/regatta
      PGPASSWORD: ${POSTGRES_PASSWORD}
      REGATTA_READER_PASSWORD: ${READER_PASSWORD:?choose a password for Grafana to read the database with}
      REGATTA_ADVERTISE: ${REGATTA_ADVERTISE:?give the HOST:7470 that other machines reach this one by}

  prometheus:
    <<: *beside-postgres
    image: prom/prometheus:v3.5.0
    command: [--config.file=/etc/prometheus/prometheus.yml, --web.listen-address=127.0.0.1:9090]
    volumes:
      - ../prometheus:/etc/prometheus:ro
      - prometheus:/prometheus

  grafana:
    <<: *beside-postgres
    image: grafana/grafana:12.1.0
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?choose a password for Grafana}
      REGATTA_READER_PASSWORD: ${READER_PASSWORD}
      GF_ANALYTICS_REPORTING_ENABLED: "false"
    volumes:
      - ../grafana:/etc/grafana/provisioning:ro
      - grafana:/var/lib/grafana

volumes:
  postgres:
  prometheus:
  grafana:
