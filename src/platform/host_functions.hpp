#pragma once

// The names of the functions that generated code calls, where they depend on the processor.
//
// SUREFOOT_HALF_CONVERSIONS: libgcc's, for levels that have no instruction for them.
// SUREFOOT_FUSED_VARIANTS and SUREFOOT_UNFUSED_VARIANTS: the lanes of floats and of doubles, and
// SLEEF's name for the instruction set, of each of its vector forms from 16 bytes up.

// clang-format off
#ifdef __aarch64__
#define SUREFOOT_HALF_CONVERSIONS(X)
#define SUREFOOT_FUSED_VARIANTS(X, ...) X(4, 2, advsimd, __VA_ARGS__)
#define SUREFOOT_UNFUSED_VARIANTS(X, ...) X(4, 2, advsimdnofma, __VA_ARGS__)
#else
#define SUREFOOT_HALF_CONVERSIONS(X) X(__extendhfsf2) X(__truncsfhf2) X(__truncdfhf2)
#define SUREFOOT_FUSED_VARIANTS(X, ...) \
  X(4, 2, avx2128, __VA_ARGS__) X(8, 4, avx2, __VA_ARGS__) X(16, 8, avx512f, __VA_ARGS__)
#define SUREFOOT_UNFUSED_VARIANTS(X, ...) \
  X(4, 2, sse2, __VA_ARGS__) X(8, 4, avx, __VA_ARGS__) X(16, 8, avx512fnofma, __VA_ARGS__)
#endif
// clang-format on
