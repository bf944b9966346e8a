# What the end-to-end tests and the benchmarks need beyond environment.yml.
name: regatta-test
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pytest=9.1
  - pytest-xdist
  - pyyaml
  - grpcurl=1.9
  - patchelf
  - blis
  - git
  # To install and use the Python package
  - pip
  - hatchling
  - pandas
  # The references that the models are checked against
  - pytorch=2.13.0=cpu_generic*
  - libblas=*=*openblas
  - torchvision=0.28
  - transformers=5.17
  # Writes the model for llama-server
  - gguf
