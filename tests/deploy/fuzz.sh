#!/usr/bin/env bash
# fuzz.sh [SECONDS]: fuzzes the loader under ASan and UBSan, starting from the fixtures. Needs Clang with libFuzzer.
# The corpus and any finding stay in build/fuzz/.
set -euo pipefail
cd "$(dirname "$0")/../.."
mkdir -p build/fuzz/corpus
read -ra eigen < <(pkg-config --cflags eigen3)
"${CXX:-.ci/clang++}" -std=c++23 -O1 -gline-tables-only -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all \
  -Iinclude "${eigen[@]}" tests/deploy/fuzz_load.cpp -o build/fuzz/fuzz_load
build/fuzz/fuzz_load -max_total_time="${1:-600}" -max_len=4096 -timeout=60 -malloc_limit_mb=256 -print_final_stats=1 \
  -artifact_prefix=build/fuzz/ build/fuzz/corpus tests/deploy/fixtures
