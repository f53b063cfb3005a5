# shellcheck shell=bash
# Set-up and build steps shared by the scripts. Everything here writes to stderr.

root=$(cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/.." && pwd)
deps=$root/.deps
build=$root/build

die() {
  echo "error: $*" >&2
  exit 1
}

download() {
  if command -v curl >/dev/null; then
    curl --fail --silent --show-error --location --retry 3 --output "$2" "$1"
  else
    wget --quiet --output-document "$2" "$1"
  fi || die "cannot download $1; install micromamba, mamba or conda and run this again"
}

# Prints the path of a conda package manager, and fetches micromamba if there is none.
package_manager() {
  local candidate
  for candidate in micromamba "${MAMBA_EXE:-}" mamba conda "${CONDA_EXE:-}" "$deps/micromamba"; do
    command -v "$candidate" && return
  done
  local url=https://github.com/mamba-org/micromamba-releases/releases/download/2.9.0-0/micromamba-linux-64
  local partial=$deps/micromamba.partial
  download "$url" "$partial"
  download "$url.sha256" "$partial.sha256"
  [[ $(sha256sum <"$partial" | head -c 64) == "$(head -c 64 "$partial.sha256")" ]] ||
    die "the download of micromamba is damaged; run this again"
  chmod +x "$partial"
  mv "$partial" "$deps/micromamba"
  rm "$partial.sha256"
  echo "$deps/micromamba"
}

# Brings .deps/NAME in step with scripts/packages/NAME.txt.
install_packages() (
  local list=$root/scripts/packages/$1.txt prefix=$deps/$1 manager packages
  [[ $(uname -sm) == "Linux x86_64" ]] || die "evact runs on Linux x86-64, and this is $(uname -sm)"
  mkdir -p "$deps"
  exec 9>"$deps/lock"
  flock 9
  # A conda environment holds its own path, so a project that was moved needs a new one.
  if [[ -f $prefix/installed && $(<"$prefix/installed") == "$(echo "$prefix" | cat - "$list")" ]]; then
    return
  fi
  manager=$(package_manager) || exit
  mapfile -t packages < <(grep -v -e '^#' -e '^$' "$list")
  echo "Installing the $1 packages from conda-forge into $prefix" >&2
  rm -rf "$prefix"
  CONDA_PKGS_DIRS=${CONDA_PKGS_DIRS:-$deps/packages} MAMBA_ROOT_PREFIX=${MAMBA_ROOT_PREFIX:-$deps/mamba} \
    "$manager" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge \
    "${packages[@]}" >&2 </dev/null
  echo "$prefix" | cat - "$list" >"$prefix/installed"
)

enter_environment() {
  install_packages build
  export PATH=$deps/build/bin:$PATH
  export CMAKE_PREFIX_PATH=$deps/build
  export PKG_CONFIG_PATH=$deps/build/lib/pkgconfig:$deps/build/share/pkgconfig
  export CXX=$deps/build/bin/g++
  export CCACHE_DIR=${CCACHE_DIR:-$deps/ccache}
}

build_targets() (
  mkdir -p "$build"
  exec 9>"$build/lock"
  flock 9
  [[ -f $build/build.ninja ]] || cmake -S "$root" -B "$build" -G Ninja --log-level=WARNING >&2
  # Stay quiet when there is nothing to do, so that stderr is the program's own.
  local quiet=--quiet
  [[ $(ninja -C "$build" -n "$@") == *"no work to do"* ]] || quiet=
  # A compiler job that includes LibTorch takes up to 2 GB.
  local jobs=$(($(awk '/^MemTotal/ {print $2}' /proc/meminfo) / 2000000 + 1))
  ((jobs < $(nproc))) || jobs=$(nproc)
  ninja -C "$build" -j "$jobs" $quiet "$@" >&2 </dev/null
)
