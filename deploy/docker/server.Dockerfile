# From the repository's root: docker build -f deploy/docker/server.Dockerfile -t regatta-server .
FROM debian:12-slim AS build
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates curl
# For webhooks. The libcurl in the archive does not know where this system keeps its certificates.
ENV CURL_CA_BUNDLE=/etc/ssl/certs/ca-certificates.crt
COPY . /source
RUN /source/dev package server && tar -xzf /source/dist/regatta-server-*.tar.gz -C /opt

FROM debian:12-slim
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates tzdata && rm -r /var/lib/apt/lists
COPY --from=build /opt/regatta-server /opt/regatta-server
ENV PATH=/opt/regatta-server/bin:$PATH REGATTA_LISTEN=0.0.0.0:7470
USER 65534:65534
EXPOSE 7470 7471
ENTRYPOINT ["regatta-server"]
