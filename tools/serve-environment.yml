# What `./dev bench serve` needs in place of test-environment.yml. It fetches vLLM's client itself, since pip
# would bring CUDA with it.
name: regatta-serve
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pytorch=2.13.0=cpu_generic*
  - libblas=*=*openblas
  - transformers=5.17
  - pip
  - pip:
      - guidellm==0.8.1
      - gguf
      # What vLLM's client imports
      - aiohttp
      - blake3
      - cachetools
      - cbor2
      - cloudpickle
      - llguidance==1.7.*
      - msgspec
      - openai
      - pillow
      - prometheus_client
      - psutil
      - py-cpuinfo
      - pybase64
      - pyzmq
      - requests
      - xgrammar==0.2.9
