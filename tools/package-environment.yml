# What `./dev package` needs beyond environment.yml.
name: regatta-package
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - patchelf
  - rattler-build
