# From the repository's root: docker build -f deploy/docker/agent-cuda.Dockerfile -t regatta-agent:cuda .
# Then: docker run --gpus all --ipc host --ulimit memlock=-1 -e REGATTA_TOKEN -v regatta:/var/lib/regatta regatta-agent:cuda join --name NAME
# Any image on Ubuntu 22.04 or later whose `python` has PyTorch 2.9 or later will do. A V100 needs this one, or a
# build for CUDA 12.6: from PyTorch 2.11, no other has code for it.
ARG PYTORCH=pytorch/pytorch:2.9.1-cuda12.8-cudnn9-runtime

FROM debian:12-slim AS build
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates curl
COPY . /source
RUN /source/dev package agent && tar -xzf /source/dist/regatta-agent-*.tar.gz -C /opt

FROM ${PYTORCH}
COPY --from=build /opt/regatta-agent /opt/regatta-agent
ENV PATH=/opt/regatta-agent/bin:$PATH REGATTA_HOME=/var/lib/regatta
RUN /opt/regatta-agent/share/regatta/deploy/install-build-tools.sh \
 && regatta-agent --state /opt/built runtime add cuda --python python \
 && chmod -R a+rX /opt/built && install -d -o 65534 -g 65534 /var/lib/regatta
USER 65534:65534
VOLUME /var/lib/regatta
# As the default runtime it is asked for its devices at each start, when there are GPUs to find.
ENTRYPOINT ["regatta-agent", "--runner", "/opt/built/runtimes/cuda/bin/regatta-runner"]
CMD ["join"]
