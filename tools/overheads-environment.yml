# What `./dev bench overheads` needs in place of test-environment.yml.
name: regatta-overheads
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pytorch=2.13.0=cpu_generic*
  - libblas=*=*openblas
  - pip
  - pip:
      - optimum-benchmark==0.6.0
      - transformers==4.57.*
