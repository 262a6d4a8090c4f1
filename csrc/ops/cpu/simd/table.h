// The boundary between the threaded drivers, compiled once, and the single-threaded kernels of this folder,
// compiled once per instruction set.
//
// The linker keeps one copy of an inline function, and it may be the AVX-512 one. So all code in this folder
// lives in the namespace ZSTGAN_ISA, and calls no inline function from outside it, not even std::min.
#pragma once

#include "ops/bfloat16.h"
#include "ops/cpu/simd/attention.h"
#include "ops/cpu/simd/inference.h"
#include "ops/cpu/simd/instance_norm.h"
#include "ops/cpu/simd/penalty.h"
#include "ops/cpu/simd/tiles.h"

namespace zstgan::cpu {

template <class T>
struct Kernels {
  NormKernels<T> norm;
  PenaltyKernels<T> penalty;
};

struct KernelTable {
  Kernels<float> float32;
  Kernels<BFloat16> bfloat16;
  InferenceKernels inference;
  TileKernels tiles;
  AttentionKernels attention;
};

// clang-format off
namespace avx512 { KernelTable kernel_table(); }
namespace avx512_vnni { PairKernels pair_kernels(); }
namespace avx2 { KernelTable kernel_table(); }
namespace neon { KernelTable kernel_table(); }
namespace portable { KernelTable kernel_table(); }
// clang-format on

// The kernels of the instruction set in use.
template <class T>
const Kernels<T>& selected_kernels();
template <>
const Kernels<float>& selected_kernels();
template <>
const Kernels<BFloat16>& selected_kernels();
const InferenceKernels& inference_kernels();
const TileKernels& tile_kernels();
const AttentionKernels& attention_kernels();
// Null unless the instruction set is AVX-512 and the CPU has VNNI.
const PairKernels* pair_kernels();

}  // namespace zstgan::cpu
