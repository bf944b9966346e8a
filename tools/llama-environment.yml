# A real server for the tests and the benchmark of `llm-serve`.
name: regatta-llama
channels:
  - conda-forge
  - nodefaults
dependencies:
  - llama.cpp=9222=cpu*
