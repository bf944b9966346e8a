# What the tests of metrics and dashboards need. conda-forge builds it for x86-64 only, and elsewhere they skip.
name: regatta-prometheus
channels:
  - conda-forge
  - nodefaults
dependencies:
  - prometheus=2.34
