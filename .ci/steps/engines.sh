#!/usr/bin/env bash
# Real TensorRT engines of the built-in model. TensorRT-RTX, which builds them without a GPU, is x86-64 only.
set -euo pipefail
[[ $(uname -m) == x86_64 ]] || exit 0

rm -rf build/engines
for precision in fp32 fp16; do
  zstgan-cli export --model flowers --out build/engines --trt --precision $precision
done
