#!/usr/bin/env bash
# Cross-compiles libzstgan and the test programs for aarch64, and runs the NEON kernels under qemu.
set -euo pipefail

packages=(g++-aarch64-linux-gnu nlohmann-json3-dev qemu-user)
if ! dpkg --status "${packages[@]}" >/dev/null 2>&1; then
  apt-get update
  DEBIAN_FRONTEND=noninteractive apt-get install --yes "${packages[@]}"
fi

# Arm's OpenSSL is unpacked here, so that the machine's own packages stay as they are.
folder=$PWD/build/aarch64
libraries=$folder/openssl/usr/lib/aarch64-linux-gnu
if [[ ! -d $libraries ]]; then
  mkdir -p "$folder/apt/partial"
  arm=(-qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o Dir::State::Lists="$folder/apt"
    -o Dir::State::Status=/dev/null -o Dir::Cache="$folder/apt")
  (cd "$folder" && apt-get "${arm[@]}" update && apt-get "${arm[@]}" download libssl-dev)
  dpkg --extract "$folder"/libssl-dev_*.deb "$folder/openssl"
fi

options=(-G Ninja --log-level=WARNING --toolchain "$PWD/cmake/aarch64.cmake")
cmake -S . -B "$folder/library" "${options[@]}" -DZSTGAN_WERROR=ON -DZSTGAN_TESTS=ON \
  -DOPENSSL_INCLUDE_DIR="$folder/openssl/usr/include" -DOPENSSL_CRYPTO_LIBRARY="$libraries/libcrypto.a" \
  -DCMAKE_CXX_FLAGS="-isystem $folder/openssl/usr/include/aarch64-linux-gnu"
cmake --build "$folder/library"
cmake --install "$folder/library" --prefix "$folder/install"
cmake -S tests/library -B "$folder/tests" "${options[@]}" -DCMAKE_PREFIX_PATH="$folder/install"
cmake --build "$folder/tests"

qemu=(qemu-aarch64 -L /usr/aarch64-linux-gnu)
"${qemu[@]}" "$folder/tests/contracts" zstgan/model/builtin/flowers-small native
ZSTGAN_TEST_NEON="${qemu[*]} '$folder/library/tests/engine/exercise'" python -m pytest tests/engine/test_exercise.py

kernels=(-std=c++20 -fopenmp -Icsrc tests/ops/training_kernels.cpp)
g++ "${kernels[@]}" build/core/csrc/ops/libzstgan_ops.a -o "$folder/host_kernels"
aarch64-linux-gnu-g++ "${kernels[@]}" "$folder/library/csrc/ops/libzstgan_ops.a" -o "$folder/neon_kernels"
ZSTGAN_TEST_KERNELS_HOST="'$folder/host_kernels'" ZSTGAN_TEST_KERNELS_NEON="${qemu[*]} '$folder/neon_kernels'" \
  python -m pytest tests/ops/test_neon.py
