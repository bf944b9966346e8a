#!/usr/bin/env bash
# Builds the reader of an A/B run's turns on libc++, as a Mac does, and gives it one byte at a time.
set -euo pipefail

work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
prefix=$(dirname "$(dirname "$(command -v clang++)")")
flags=(-std=c++20 -stdlib=libc++ -Wall -Wextra -Werror -I. "-L$prefix/lib" "-Wl,-rpath,$prefix/lib")
if [[ $(uname) == Linux ]]; then
  flags+=(--no-default-config "--gcc-install-dir=$(dirname "$(c++ -print-libgcc-file-name)")")
  flags+=("--sysroot=$(c++ -print-sysroot)" "--ld-path=$(c++ -print-prog-name=ld)")
fi
clang++ "${flags[@]}" tests/libcxx/turns.cc runner/harness/turns.cc -o "$work/turns"
mkfifo "$work/fifo"
"$work/turns" "$work/fifo"
