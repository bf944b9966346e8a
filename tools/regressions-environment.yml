# What `./dev bench regressions` needs in place of test-environment.yml.
name: regatta-regressions
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pip
  - pip:
      - apache-otava==0.8.0
