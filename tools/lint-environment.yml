# What `./dev lint` needs. clang-tidy takes its built-in headers from Clang, and the standard library's from libc++.
name: regatta-lint
channels:
  - conda-forge
  - nodefaults
dependencies:
  - clang-tools=22.1.0
  - clangxx=22.1.0
  - libcxx-devel=22.1.0
  - buf=1.66
  - ruff=0.16
  - mypy=2.3
  - shellcheck=0.11
  - pip
  - pip:
      - grafana-foundation-sdk==1769699379!11.6.0
