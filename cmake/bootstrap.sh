#!/bin/sh
# bootstrap.sh demo|test [CMAKE_OPTION...]
# Installs what is missing where there is apt, builds in build/, and runs the two-moons example or the tests.
set -eu
cd "$(dirname "$0")/.."
. cmake/packages.sh
task=${1:-}
[ $# -eq 0 ] || shift
jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc 2>/dev/null || getconf _NPROCESSORS_ONLN)}

case $task in
  demo)
    install_missing g++ make cmake libeigen3-dev
    cmake -B build -DPROTOVQ_BUILD_TESTS=OFF -DPROTOVQ_JOIN_EXAMPLES=OFF "$@"
    cmake --build build --target two_moons
    cd build/examples
    ./two_moons
    ;;
  test)
    install_missing g++ make cmake libeigen3-dev catch2 git zlib1g-dev libstb-dev libcli11-dev libcsv-dev libicu-dev
    cmake -B build -DPROTOVQ_BUILD_TESTS=ON -DPROTOVQ_JOIN_EXAMPLES=ON "$@"
    cmake --build build --parallel "$jobs"
    ctest --test-dir build --parallel "$jobs" --output-on-failure
    ;;
  *)
    echo "usage: cmake/bootstrap.sh demo|test [CMAKE_OPTION...]" >&2
    exit 2
    ;;
esac
