#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace surefoot::testing {

/// A random kernel whose items exchange values within their warps, and never synchronise.
struct WarpProgram {
  /// Of `k(global uint* memory, global uint* out)`. Each warp owns as many words of `memory` as it
  /// has lanes, and `out` has four words for each of those.
  std::string source;
  /// Runs it as a GPU does: one statement at a time, for the lanes of a mask. Takes the number of
  /// the warp and of its items, and the two buffers.
  std::function<void(unsigned, unsigned, std::vector<std::uint32_t>&, std::vector<std::uint32_t>&)>
      run_warp;
};

/// For groups of up to 256 items.
WarpProgram generate_warp_program(unsigned seed, unsigned width);

}  // namespace surefoot::testing
