#!/usr/bin/env bash
# refusals.sh COMPILER EIGEN_DIR MAJOR.MINOR
# A consumer whose compiler, standard, requested version or Eigen will not do is stopped and told why.
set -euo pipefail
export CXX=$1
eigen=$2 version=$3
root=$(cd "$(dirname "$0")/../.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

fail() { cat log && echo "failed: $1" && exit 1; }

# refused REASON COMMAND...
refused() {
  if "${@:2}" >log 2>&1; then fail "accepted ${*:2}"; fi
  tr -s ' \n' ' ' <log | grep -qF "$1" || fail "${*:2} does not say '$1'"
}

# one_line REASON FLAG...
one_line() {
  refused "$1" "$CXX" "${@:2}" -w -fsyntax-only -I"$root/include" -isystem "$eigen" include.cpp
  [[ $(grep -c 'error:' log) == 1 ]] || fail "${*:2} gives more than one error"
}

echo '#include <protovq/protovq.hpp>' >include.cpp
one_line 'needs C++23' -std=c++17
one_line 'needs C++23' -std=c++20
one_line 'needs GCC 16 or Clang 22' -std=c++23 -U__GNUC__ -D__GNUC__=15 -U__clang_major__ -D__clang_major__=21

# An install whose build downloaded Eigen; a folder stands in for the download.
cmake -S "$root" -B package -DPROTOVQ_BUILD_TESTS=OFF -DPROTOVQ_BUILD_EXAMPLES=OFF -DFETCHCONTENT_SOURCE_DIR_EIGEN3="$eigen" >log
cmake --install package --prefix installed >log
cp -R "$root/tests/consumer/project" project
touch project/main.cpp
configure=(cmake -S project -B build -DCMAKE_PREFIX_PATH="$work/installed")
refused 'needs Eigen 3.4 or newer. Install it' "${configure[@]}" -DPROTOVQ_WANTED="$version" -DCMAKE_DISABLE_FIND_PACKAGE_Eigen3=ON
refused 'compatible with requested version "0.1"' "${configure[@]}" -DPROTOVQ_WANTED=0.1
