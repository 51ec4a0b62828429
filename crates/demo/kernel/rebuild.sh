#!/usr/bin/env bash
# Rebuilds the demo's code objects and their listings from the .hip files.
# Needs LLVM 19 with its AMDGPU target, and no ROCm: on Debian, clang-19, lld-19 and llvm-19.
set -euo pipefail
cd "$(dirname "$0")"
llvm=${LLVM_BIN:-/usr/lib/llvm-19/bin}

# build NAME SOURCE FLAG...
build() {
  local name=$1 source=$2
  shift 2
  PATH=$llvm:$PATH clang -x hip --offload-arch=gfx942 --offload-device-only --no-gpu-bundle-output \
    -nogpuinc -nogpulib -fuse-cuid=none -fno-ident -O3 -gline-tables-only -fdebug-compilation-dir=. \
    "$@" "$source" -o "$name.hsaco"
  chmod -x "$name.hsaco"
  # One line for each instruction up to s_endpgm: its address, a blank, its text.
  "$llvm/llvm-objdump" -d "$name.hsaco" |
    sed -nE 's|^\t(.*[^ ]) *// 0*([0-9A-F]+):.*|\2 \1|p' | sed -n '1,/s_endpgm/p' >"$name.lst"
}

build slow synthetic_gemm.hip
build tuned synthetic_gemm.hip -DPREFETCH
build add synthetic_vector_add.hip
build scale synthetic_scale.hip
