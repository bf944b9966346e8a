# The whole of Regatta as a conda package. It builds this checkout or, with REGATTA_GIT_URL and optionally
# REGATTA_GIT_REV, a git repository. The versions follow environment.yml.
context:
  git_url: ${{ env.get("REGATTA_GIT_URL", default="") }}
  # On a Mac, only Accelerate reaches the CPU's matrix unit.
  blas: ${{ "accelerate" if osx else "openblas" }}

package:
  name: regatta
  version: 0.1.0

source:
  - if: git_url != ""
    then:
      git: ${{ git_url }}
      rev: ${{ env.get("REGATTA_GIT_REV", default="HEAD") }}
    else:
      path: ..

build:
  number: 0
  script:
    - >-
      cmake -S . -B build -G Ninja $CMAKE_ARGS -DCMAKE_BUILD_TYPE=Release -DCMAKE_CXX_FLAGS_RELEASE="-O2 -DNDEBUG"
      -DCMAKE_INSTALL_PREFIX="$PREFIX" -DCMAKE_PREFIX_PATH="$PREFIX" -DBUILD_TESTING=OFF
    - cmake --build build --target programs --parallel "$CPU_COUNT"
    - cmake --install build --strip

requirements:
  build:
    - cxx-compiler 2.0.*
    # The same compiler again, since only this name brings its libraries into the package's needs.
    - ${{ compiler('cxx') }}
    - cmake 4.4.*
    - ninja
    - pkg-config
  host:
    - libtorch ==2.13.0 cpu_generic*
    - pytorch ==2.13.0 cpu_generic*
    - libblas * *_${{ blas }}
    - onnxruntime-cpp 1.* *cpu
    - nlohmann_json 3.12.*
    - libcurl 8.*
    - libjpeg-turbo 3.*
    - libpng 1.6.*
    - libsentencepiece 0.2.*
    - libutf8proc 2.11.*
    - openssl 3.*
    - pcre2 10.*
    - zlib 1.3.*
    - libabseil
    - libgrpc 1.83.*
    - libprotobuf 7.35.*
    - libpqxx 8.0.1.*
    - postgresql 18.*
    - prometheus-cpp 1.3.*
    - libboost-devel 1.91.*
    - cli11 2.7.*
    - fmt 12.1.*
    - spdlog 1.17.*
    - yaml-cpp 0.8.*
    - pugixml 1.15.*
    - re2 2025.11.*
    - plotly 7.1.*
  run:
    - libtorch ==2.13.0 cpu_generic*
    - pytorch ==2.13.0 cpu_generic*
    - libblas * *_${{ blas }}
    - transformers 5.*
    - onnxruntime-cpp 1.* *cpu
    - libboost 1.91.*
    - libpqxx 8.0.1.*
    - libsentencepiece 0.2.*
    - postgresql 18.*

tests:
  - script:
      - regatta --version
      - regatta-agent run gemm n=64 --duration 100ms --state state --host-lock lock -o results.json

about:
  summary: Benchmarks machine-learning hardware across a fleet
  license: MIT
  license_file: LICENSE
