#!/usr/bin/env bash
# cortex_m4.sh EXPORT_LETTER LETTER_CSV [SEED...]: the accuracy of the exported Letter model, run on this machine, and
# its flash and stack on a Cortex-M4. Needs gcc-arm-none-eabi and libnewlib-arm-none-eabi.
set -euo pipefail
source=$(cd "$(dirname "$0")" && pwd)/cortex_m4.c
export_letter=$1 letter=$2
shift 2
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

for seed in "${@:-0}"; do
  "$export_letter" "$letter" "$work" "$seed"
  for bits in 0 16 8; do
    flags=(-std=c99 -Wall -Wextra -Werror -I"$work" -DMODEL="\"letter$bits.h\"")
    cc "${flags[@]}" -O2 -DSCORE "$source" -o "$work/score" -lm
    # Everything that `classify` reaches is linked, expf included; start-up code is not.
    arm-none-eabi-gcc "${flags[@]}" -Os -mcpu=cortex-m4 -mthumb -mfloat-abi=hard -mfpu=fpv4-sp-d16 -fstack-usage \
      --specs=nano.specs -nostartfiles -Wl,--gc-sections,--entry=classify "$source" -o "$work/firmware" -lm
    read -r flash ram < <(arm-none-eabi-size "$work/firmware" | awk 'NR == 2 { print $1 + $2, $2 + $3 }')
    stack=$(awk -F'\t' '{ sum += $2 } END { print sum }' "$work"/*.su)
    echo "  bits = $bits: $("$work/score" <"$work/test.txt"); bytes of flash $flash, static RAM $ram, stack $stack"
  done
done
