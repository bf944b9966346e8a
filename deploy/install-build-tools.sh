#!/bin/sh
# Installs what `regatta-agent runtime add` needs on Debian, Ubuntu and Colab, and any packages that it is given.
# It needs root.
set -eu
apt-get update -qq
# A machine that has just booted may still be installing its updates.
DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=600 install -y -qq --no-install-recommends \
  cmake g++ make nlohmann-json3-dev \
  zlib1g-dev libcurl4-openssl-dev libssl-dev libjpeg-dev libpng-dev libpcre2-dev libsentencepiece-dev libutf8proc-dev "$@"
