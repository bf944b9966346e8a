# What `./dev clang`, `./dev sanitize` and `./dev fuzz` need, since libFuzzer is Clang's.
name: regatta-sanitize
channels:
  - conda-forge
  - nodefaults
dependencies:
  - clangxx=22.1.0
  - compiler-rt=22.1.0
  - llvm-tools=22.1.0
