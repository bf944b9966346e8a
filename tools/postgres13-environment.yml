# The oldest PostgreSQL that the server supports, for the tests on x86-64.
name: regatta-postgres13
channels:
  - conda-forge
  - nodefaults
dependencies:
  - postgresql=13
