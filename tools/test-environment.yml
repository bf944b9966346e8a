# What the end-to-end tests and the benchmarks need beyond environment.yml.
name: regatta-test
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.13
  - pytest=9.1
  - prometheus=2.34
  - grpcurl=1.9
