# The newest PostgreSQL that the server refuses, for the tests on x86-64.
name: regatta-postgres12
channels:
  - conda-forge
  - nodefaults
dependencies:
  - postgresql=12
