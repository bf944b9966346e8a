# From the repository's root: docker build -f deploy/docker/agent-cpu.Dockerfile -t regatta-agent:cpu .
# Then: docker run -e REGATTA_TOKEN -v regatta:/var/lib/regatta regatta-agent:cpu join --name NAME
FROM mambaorg/micromamba:2-debian12-slim AS build
USER root
COPY . /source
RUN /source/dev package conda \
 && micromamba create --yes --prefix /opt/regatta --channel /source/dist/conda --channel conda-forge regatta

FROM debian:12-slim
COPY --from=build /opt/regatta /opt/regatta
RUN install -d -o 65534 -g 65534 /var/lib/regatta
ENV PATH=/opt/regatta/bin:$PATH REGATTA_HOME=/var/lib/regatta
USER 65534:65534
VOLUME /var/lib/regatta
ENTRYPOINT ["regatta-agent"]
CMD ["join"]
