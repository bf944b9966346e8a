# shellcheck shell=bash
# The commands of ./dev that build with Clang: the `clang`, `asan` and `tsan` presets.

build_with_clang() {
  local preset=$1 gcc
  shift
  [[ $(uname) == Linux ]] || die "this command is set up for Linux"
  gcc="--gcc-install-dir=$(dirname "$(c++ -print-libgcc-file-name)") --sysroot=$(c++ -print-sysroot)"
  add_tools tools/sanitize-environment.yml
  [[ -e build-$preset/build.ninja ]] ||
    CXXFLAGS="--no-default-config $gcc" cmake --preset "$preset" --log-level=WARNING
  cmake --build "build-$preset" --target "$@"
}

check_with_clang() {
  build_with_clang clang all
  ctest --test-dir build-clang --output-on-failure --no-tests=error
}

# Any report fails it, even from a daemon whose death no test would notice.
sanitize() {
  local preset=${1:-} reports status=0
  [[ $preset == [at]san ]] || die "sanitize takes asan or tsan, and then pytest's options"
  shift
  # TSan cannot see the locks inside the prebuilt gRPC, and would report every call between the programs.
  (($#)) || [[ $preset == tsan ]] || set -- tests/e2e/test_{access,failures,jobs,joining,schedules,server}.py
  build regatta-runner test_programs
  build_with_clang "$preset" regatta regatta-{server,agent,keeper,loadgen} {agent,server}_test
  ln -sf ../../build/bin/regatta-{runner,host} "build-$preset/bin"
  add_test_tools

  reports=$(mktemp -d)
  chmod 1777 "$reports"
  # The prebuilt Protobuf grows its arrays without telling ASan, which would take their new ends for overflows.
  export ASAN_OPTIONS=log_path=$reports/report:detect_container_overflow=0
  export UBSAN_OPTIONS=log_path=$reports/report:print_stacktrace=1
  export TSAN_OPTIONS=log_path=$reports/report:ignore_noninstrumented_modules=1
  "build-$preset/tests/agent_test" --gtest_brief || status=1
  "build-$preset/tests/server_test" --gtest_brief || status=1
  ((!$#)) || REGATTA_TEST_BIN=$PWD/build-$preset/bin pytest "$@" || status=1
  rmdir "$reports" 2>/dev/null || die "the sanitizer left reports in $reports"
  return $status
}

# Each target starts from its seed, and from what earlier runs found.
fuzz() {
  local seconds=${1:-30} seeds=(tests/fuzz/seeds/*) target work failed=()
  shift || true
  (($#)) || set -- "${seeds[@]##*/}"
  build_with_clang asan fuzz
  for target; do
    work=build-asan/fuzzing/$target
    mkdir -p "$work/corpus"
    FUZZ_TARGET=$target build-asan/bin/fuzz "$work/corpus" -seed_inputs="tests/fuzz/seeds/$target" \
      -max_total_time="$seconds" -timeout=10 -artifact_prefix="$work/" 2>"$work/log" || failed+=("$work/log")
    echo "$target: $(tail -1 "$work/log")"
  done
  ((!${#failed[@]})) || die "see ${failed[*]}"
}
