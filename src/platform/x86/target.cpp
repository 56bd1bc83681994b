#include "platform/target.hpp"

#include <array>

namespace surefoot::os {
namespace {

constexpr std::string_view x86_triple = "x86_64-unknown-linux-gnu";

// The four levels of the x86-64 psABI. Without fast-gather, LLVM makes a masked gather a branch for
// each lane.
constexpr std::array<Target, 4> x86_levels{{
    {.name = "SSE2", .triple = x86_triple, .cpu = "x86-64"},
    {.name = "SSE4.2", .triple = x86_triple, .cpu = "x86-64-v2"},
    {.name = "AVX2",
     .triple = x86_triple,
     .cpu = "x86-64-v3",
     .features = "+fast-gather",
     .vector_bytes = 32,
     .smallest_masked_element = 4,
     .gather = true,
     .fma = true},
    {.name = "AVX-512",
     .triple = x86_triple,
     .cpu = "x86-64-v4",
     .features = "+fast-gather,-prefer-256-bit",
     .vector_bytes = 64,
     .smallest_masked_element = 1,
     .fast_masked_stores = true,
     .gather = true,
     .scatter = true,
     .mask_registers = true,
     .fma = true},
}};

}  // namespace

std::span<const Target> targets() {
  return x86_levels;
}

std::span<const Target> host_targets() {
  if (__builtin_cpu_supports("x86-64-v4")) return targets().first(4);
  if (__builtin_cpu_supports("x86-64-v3")) return targets().first(3);
  return targets().first(__builtin_cpu_supports("x86-64-v2") ? 2 : 1);
}

}  // namespace surefoot::os
