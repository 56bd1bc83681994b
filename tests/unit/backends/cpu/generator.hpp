#pragma once

#include <cstdint>
#include <string>

namespace surefoot::testing {

/// A generated kernel reads this many words, and writes this many for each item.
inline constexpr unsigned generated_inputs = 1024;
inline constexpr unsigned generated_outputs = 24;
inline constexpr unsigned generated_totals = 8;

/// A random `kernel void k(global const uint* in, global uint* out, global uint* totals, uint p)`
/// for a grid of one or two dimensions. It has no races and no undefined behaviour, so there is one
/// right result.
std::string generate_kernel(std::uint32_t seed);

}  // namespace surefoot::testing
