#!/usr/bin/env bash
# Real TensorRT engines of built-in models. TensorRT-RTX, which builds them without a GPU, is x86-64 only.
set -euo pipefail
[[ $(uname -m) == x86_64 ]] || exit 0

rm -rf build/engines
for precision in fp32 fp16; do
  zstgan-cli export --model flowers --out build/engines/flowers --trt --precision $precision
done
zstgan-cli export --model flowers-small --out build/engines/flowers-small --trt --precision fp16
