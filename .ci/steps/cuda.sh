#!/usr/bin/env bash
# All that can be proved of the CUDA kernels without a GPU.
set -euo pipefail

if ! command -v nvcc >/dev/null; then
  python -m pip install --quiet --upgrade --target build/nvcc 'cuda-toolkit[nvcc,cudart,cccl,crt,nvvm]==13.0.*'
  toolkit=$PWD/build/nvcc/nvidia/cu13
  ln -sfn lib "$toolkit/lib64"
  ln -sf libcudart.so.13 "$toolkit/lib/libcudart.so"
  export PATH="$toolkit/bin:$PATH"
fi
configure=(-G Ninja --log-level=WARNING -DPython_EXECUTABLE="$(command -v python)"
  -Dpybind11_DIR="$(python -m pybind11 --cmakedir)")

echo "Every architecture compiles with no warning, spill or local memory, and imports without a driver."
env -u CUDAARCHS cmake -S . -B build/cuda "${configure[@]}" -DZSTGAN_PYTHON=ON -DZSTGAN_CUDA_KERNELS=ON -DZSTGAN_WERROR=ON
cmake --build build/cuda --target _cuda
PYTHONPATH=build/cuda/csrc/ops/cuda python -c 'import _cuda; print(_cuda.BUILD)'

echo "The same source gives the references' results on the CPU."
cmake -S tests/gpu/shim -B build/shim "${configure[@]}"
cmake --build build/shim
ZSTGAN_CUDA_SHIM=build/shim python -m pytest -q tests/gpu/test_kernels.py

echo "It has no race and no bad access."
export TSAN_OPTIONS=halt_on_error=1
build/shim/find_races
build/shim/find_bad_accesses

echo "A missing barrier would be caught."
if build/shim/find_races 1 2>build/shim/planted.log; then exit 1; fi
grep -m1 'ThreadSanitizer: data race' build/shim/planted.log
