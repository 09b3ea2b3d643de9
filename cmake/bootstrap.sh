#!/bin/sh
# bootstrap.sh demo|test [CMAKE_OPTION...]
# Installs missing libraries where there is apt, builds in build/, and runs the two-moons example or the tests.
set -eu
cd "$(dirname "$0")/.."
. cmake/packages.sh
task=${1:-}
[ $# -eq 0 ] || shift

case $task in
  demo)
    check_tools
    install_missing make libeigen3-dev
    cmake --preset demo "$@"
    cmake --build --preset demo
    cd build/examples
    ./two_moons
    ;;
  test)
    check_tools
    install_test_packages
    cmake --preset test "$@"
    cmake --build --preset test
    ctest --preset test
    ;;
  *)
    echo "usage: cmake/bootstrap.sh demo|test [CMAKE_OPTION...]" >&2
    exit 2
    ;;
esac
