# What `./dev bench llm` needs in place of test-environment.yml.
name: regatta-llm
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pip
  - pytorch=2.13.0=cpu_generic*
  - libblas=*=*openblas
  - transformers=5.17
  # For llama.cpp's converter
  - requests
  - sentencepiece
