#pragma once

#include <cstdint>
#include <string>

namespace surefoot::testing {

/// A generated kernel reads this many words, and writes this many for each item.
inline constexpr unsigned generated_inputs = 1024;
inline constexpr unsigned generated_outputs = 32;
inline constexpr unsigned generated_totals = 16;
/// So many of an item's outputs, the last, come from functions that libraries round differently.
inline constexpr unsigned generated_inexact_outputs = 1;

/// A random `kernel void k(global const uint* in, global uint* out, global uint* totals, uint p)`
/// for a grid of one or two dimensions. It has no races and no undefined behaviour but for the
/// casts and pointer arithmetic that the engine allows, so there is one right result.
struct GeneratedKernel {
  /// Both OpenCL C and GNU C, given the macros of `opencl_dialect` or of the oracle.
  std::string text;
  bool allows_offset = false;    ///< Whether the grid may have a global offset along x.
  bool may_stay_scalar = false;  ///< It has a spin lock, or a goto into a loop.
};

GeneratedKernel generate_kernel(std::uint32_t seed);

/// The few things that the two languages spell differently.
inline constexpr const char* opencl_dialect = R"(
#define GROUP_VARIABLE local
#define WIDE long long
#define VECTOR(a, b, c, d) (uint4)(a, b, c, d)
#define PART(v, a) (v).s##a
#define SWIZZLE(v, a, b, c, d) (v).s##a##b##c##d
#define XOR_TWO(v, a, b, pair) (v).s##a##b ^= pair
#define SET_TWO(v, a, b, pair) (v).s##a##b = pair
#define ADD_THREE(v, at, from) (v).xyz += vload3(at, from)
)";

}  // namespace surefoot::testing
