# shellcheck shell=bash
# Installs conda-forge environments into the user's cache. Each is named after the checksum of its file, so
# checkouts share them and an edited file gets a new one.

cache=${REGATTA_DEV_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/regatta-dev}
micromamba_release=2.9.0-0

die() {
  echo "dev: $*" >&2
  exit 1
}

sha256() {
  if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi | cut -c1-64
}

# Prints conda's name for this machine's platform, or nothing if Regatta does not know it.
this_platform() {
  case "$(uname -sm)" in
    "Linux x86_64") echo linux-64 ;;
    "Linux aarch64") echo linux-aarch64 ;;
    "Darwin x86_64") echo osx-64 ;;
    "Darwin arm64") echo osx-arm64 ;;
  esac
}

fetch_micromamba() {
  local target=$1 platform checksum
  platform=$(this_platform)
  case $platform in
    linux-64) checksum=366cd9cd8be14df1ab8ed50352a82111082a36686b2d389fdb79a92c3fafb3e3 ;;
    linux-aarch64) checksum=9f93b974adcb4d166996af969b6cd371287d1a3e52733704727884d9b74cb7a7 ;;
    osx-arm64) checksum=ec2a072f028e1a7cf20f3e2e74d5a8127cf5a5f27636375b5359811565f4e5be ;;
    *) die "no micromamba is pinned for $(uname -sm); put micromamba, mamba or conda on PATH" ;;
  esac
  echo "Fetching micromamba $micromamba_release" >&2
  mkdir -p "$(dirname "$target")"
  curl --fail --silent --show-error --location --output "$target.part" \
    "https://github.com/mamba-org/micromamba-releases/releases/download/$micromamba_release/micromamba-$platform" ||
    die "could not download micromamba; put micromamba, mamba or conda on PATH"
  if [[ $(sha256 <"$target.part") != "$checksum" ]]; then
    rm "$target.part"
    die "the micromamba download does not have the expected checksum, and was deleted"
  fi
  chmod +x "$target.part"
  mv "$target.part" "$target"
}

# Prints the path of micromamba, mamba or conda.
installer() {
  local own=$cache/micromamba-$micromamba_release/micromamba
  command -v micromamba || command -v mamba || command -v conda || {
    [[ -x $own ]] || fetch_micromamba "$own"
    echo "$own"
  }
}

# Prints an environment's file as it applies to a platform. On a Mac, only Accelerate reaches the CPU's matrix unit.
specification() {
  local file=$1 platform=$2
  case $platform in
    osx-*) sed 's/libblas=\*=\*openblas/libblas=*=*_accelerate/' "$file" ;;
    *) cat "$file" ;;
  esac
}

# Usage: create INSTALLER PREFIX FILE [OPTION…]
create() {
  MAMBA_ROOT_PREFIX=${MAMBA_ROOT_PREFIX:-$cache/mamba} CONDA_ALWAYS_YES=true MAMBA_ALWAYS_YES=true \
    "$1" env create --prefix "$2" --file "$3" "${@:4}"
}

# Prints the prefix of the environment that a file describes, after installing it if need be.
environment() {
  local file=$1 platform prefix program
  platform=$(this_platform)
  prefix=$cache/$(basename "$file" .yml)-$(specification "$file" "$platform" | sha256 | cut -c1-12)
  if [[ ! -e $prefix/.complete ]]; then
    program=$(installer) || exit
    echo "Installing $(basename "$file") into $prefix" >&2
    rm -rf "$prefix"
    mkdir -p "$cache"
    specification "$file" "$platform" >"$prefix.yml" || exit
    create "$program" "$prefix" "$prefix.yml" --quiet >&2 || die "could not install $file"
    touch "$prefix/.complete"
  fi
  echo "$prefix"
}

# Activates environment.yml in this shell, as `conda activate` would.
activate() {
  local script
  CONDA_PREFIX=$(environment "$1") || exit
  export CONDA_PREFIX PATH=$CONDA_PREFIX/bin:$PATH
  set +u # The packages' own scripts read unset variables.
  for script in "$CONDA_PREFIX"/etc/conda/activate.d/*.sh; do
    # shellcheck source=/dev/null
    [[ ! -e $script ]] || source "$script" >/dev/null
  done
  set -u
}

# Puts another environment's programs, and its Python, first on PATH.
add_tools() {
  local prefix
  prefix=$(environment "$1") || exit
  PATH=$prefix/bin:$PATH
}

# Whether an environment's file is installed on a platform. The tests that need a missing one skip.
applies_to() {
  case $1 in
    tools/prometheus-* | tools/postgres*) [[ $2 == *-64 ]] ;;
  esac
}

# Puts what the end-to-end tests need on PATH, and tells them where the AWS CLI and the old versions of PostgreSQL are.
add_test_tools() {
  local platform version file prefix
  platform=$(this_platform)
  for version in 12 13; do
    file=tools/postgres$version-environment.yml
    applies_to "$file" "$platform" || continue
    prefix=$(environment "$file") || exit
    export "REGATTA_TEST_POSTGRES_$version=$prefix/bin"
  done
  if applies_to tools/prometheus-environment.yml "$platform"; then add_tools tools/prometheus-environment.yml; fi
  # Not on PATH, so that no test can reach a real cloud by chance.
  prefix=$(environment tools/cloud-environment.yml) || exit
  export REGATTA_TEST_CLOUD=$prefix/bin
  add_tools tools/llama-environment.yml
  add_tools tools/test-environment.yml
}
