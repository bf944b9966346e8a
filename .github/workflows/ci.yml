name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  # Says within minutes when a pinned package does not exist for Arm.
  solve:
    strategy:
      fail-fast: false
      matrix:
        platform: [osx-arm64, linux-aarch64]
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
      - run: tools/solve_environments.sh ${{ matrix.platform }}

  linux:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v4
      - uses: actions/cache@v4
        with:
          path: |
            ~/.cache/ccache
            ~/.cache/regatta-dev/tidy-passed
          key: ${{ runner.arch }}-${{ github.sha }}
          restore-keys: ${{ runner.arch }}-
      - run: sudo apt-get update && sudo apt-get install -y dataset-fashion-mnist
      - run: .ci/run
      - run: ./dev package agent server
      - uses: actions/upload-artifact@v4
        with:
          name: archives-${{ runner.arch }}
          path: dist/*.tar.gz

  clang:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - run: ./dev clang

  macos:
    runs-on: macos-15 # Apple Silicon
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v4
      - run: ./dev demo
      - run: ./dev build all && ./dev exec ctest --preset default
