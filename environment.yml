# Everything needed to build and run Regatta. `./dev` installs it; tools/ has the extra environments that only
# tests and linters need.
name: regatta
channels:
  - conda-forge
  - nodefaults
dependencies:
  # Toolchain
  - cxx-compiler=2.0
  - cmake=4.4
  - ninja=1.13
  - ccache=4.14
  - pkg-config=0.29
  # Runner. Left to itself the solver picks the MKL build, which gets half of OpenBLAS's rate on AMD CPUs.
  - libtorch=2.13.0=cpu_generic*
  # For the Python host: several devices, and the `lazy` one.
  - pytorch=2.13.0=cpu_generic*
  # For `model hub=NAME`, and through its `tokenizers` for tokenizer.json.
  - transformers=5.17
  # Loaded only for `model file=X.onnx`.
  - onnxruntime-cpp=1.*=*cpu
  # On a Mac, `./dev` installs the Accelerate variant in its place.
  - libblas=*=*openblas
  - openblas=0.3.34
  - nlohmann_json=3.12
  - libcurl=8
  - libjpeg-turbo=3
  - libpng=1.6
  - libsentencepiece=0.2
  - libutf8proc=2.11
  - openssl=3
  - pcre2=10
  - zlib=1.3
  # Server, agent and CLI
  - libgrpc=1.83
  - libprotobuf=7.35
  - libpqxx=8.0.1
  - postgresql=18
  - prometheus-cpp=1.3
  - libboost-devel=1.91
  - cli11=2.7
  - fmt=12.1
  - spdlog=1.17
  - yaml-cpp=0.8
  - pugixml=1.15
  - re2=2025.11
  # Only its plotly.min.js is used, which is compiled into the CLI for reports.
  - plotly=7.1
  # Unit tests
  - gtest=1.17
  - gmock=1.17
