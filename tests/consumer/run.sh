#!/usr/bin/env bash
# run.sh find_package|fetch_content|include [FLAG...]
# Builds and runs the README's first example outside the checkout, as a new user would, with warnings as errors.
# CXX and CXXFLAGS choose the compiler; EIGEN_DIR is the folder that holds Eigen/Core.
set -euo pipefail
way=$1
shift
root=$(cd "$(dirname "$0")/../.." && pwd)
read -ra flags <<<"${CXXFLAGS:-} -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Werror $*"
export CXXFLAGS="${flags[*]}"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
cp -R "$root/tests/consumer/project" project
cmake -DPAGE="$root/README.md" -DOUTPUT=project/main.cpp -P "$root/tests/consumer/first_example.cmake"

build_with() {
  cmake -S project -B build "$@"
  cmake --build build
}

case $way in
  find_package)
    cmake -S "$root" -B package -DPROTOVQ_BUILD_TESTS=OFF -DPROTOVQ_BUILD_EXAMPLES=OFF
    (cd package && cpack)
    mkdir unpacked
    tar -xzf package/protovq-*.tar.gz -C unpacked --strip-components 1
    rm -r package
    build_with -DCMAKE_PREFIX_PATH="$work/unpacked"
    ;;
  fetch_content)
    # A repository of its own, so that uncommitted changes are tested too.
    git init -q repository
    cp -R "$root"/{CMakeLists.txt,cmake,examples,include,tests} repository
    git -C repository add .
    git -C repository -c user.name=test -c user.email=test@example.org -c commit.gpgsign=false commit -qm release
    git -C repository branch release
    build_with -DPROTOVQ_URL="file://$work/repository"
    ;;
  include)
    mkdir build
    "${CXX:-c++}" -std=c++23 "${flags[@]}" -I"$root/include" -isystem "${EIGEN_DIR:-/usr/include/eigen3}" \
      project/main.cpp -pthread -o build/consumer
    ;;
  *)
    echo "run.sh: unknown way '$way'" >&2
    exit 2
    ;;
esac
build/consumer
