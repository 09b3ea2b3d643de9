# shellcheck shell=sh
# What bootstrap.sh and the scripts in .ci/ share.

: "${CMAKE_BUILD_PARALLEL_LEVEL:=$(nproc 2>/dev/null || getconf _NPROCESSORS_ONLN)}"
: "${CTEST_PARALLEL_LEVEL:=$CMAKE_BUILD_PARALLEL_LEVEL}"
export CMAKE_BUILD_PARALLEL_LEVEL CTEST_PARALLEL_LEVEL

# check_tools: ends the script with one line unless CMake and the compiler are new enough.
check_tools() {
  found=$(cmake --version 2>/dev/null | sed -n 's/^cmake version //p')
  if [ "$(printf '4.4\n%s\n' "$found" | sort -V | head -n 1)" != 4.4 ]; then
    echo "protovq needs CMake 4.4, but found ${found:-none}. conda-forge has it as the package cmake." >&2
    exit 1
  fi
  # CXX may hold options.
  # shellcheck disable=SC2086
  if ! ${CXX:-c++} -std=c++23 -E -x c++ include/protovq/check_compiler.hpp >/dev/null 2>&1; then
    echo "protovq needs GCC 16 (gxx on conda-forge), or Clang 22 on its library, and ${CXX:-c++} is neither. Set CXX." >&2
    exit 1
  fi
}

# install_missing PACKAGE...: installs with apt those Debian packages that are missing. Without apt it does nothing.
install_missing() {
  command -v apt-get >/dev/null || return 0
  missing=
  for package in "$@"; do
    dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || missing="$missing $package"
  done
  [ -n "$missing" ] || return 0
  echo "Installing with apt:$missing"
  as_root=$([ "$(id -u)" -eq 0 ] || echo sudo)
  $as_root apt-get update -qq
  # shellcheck disable=SC2086
  $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing
}

install_test_packages() {
  install_missing make libeigen3-dev catch2 git zlib1g-dev libstb-dev libcli11-dev libcsv-dev libicu-dev
}
