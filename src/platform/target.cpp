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

constexpr Target neon(std::string_view name, std::string_view cpu, std::string_view features,
                      bool half_arithmetic, bool byte_dot_products) {
  return {.name = name,
          .triple = "aarch64-unknown-linux-gnu",
          .cpu = cpu,
          .features = features,
          .interleaved_access = true,
          .sign_bits = false,
          .fma = true,
          .long_products = false,
          .half_arithmetic = half_arithmetic,
          .byte_dot_products = byte_dot_products,
          .weak_ordering = true};
}

// The last is scheduled for Neoverse N1, without the instructions that other such cores may lack.
// SVE at one width would be one more row, with masked access, gathers and mask registers.
constexpr std::array<Target, 3> arm64_levels{
    neon("NEON", "generic", "+neon", false, false),
    neon("NEON with halves", "generic", "+neon,+lse,+fullfp16", true, false),
    neon("NEON with dot products", "neoverse-n1", "-aes,-sha2,-spe,-ssbs", true, true),
};

}  // namespace

std::span<const Target> x86_targets() {
  return x86_levels;
}

std::span<const Target> arm64_targets() {
  return arm64_levels;
}

}  // namespace surefoot::os
