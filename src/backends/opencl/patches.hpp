#pragma once

#include <array>
#include <vector>

#include "hal/image.hpp"

namespace surefoot::driver {

/// A box of an image's pixels, as OpenCL's calls take it.
struct Patch {
  std::array<std::size_t, 3> origin{};
  std::array<std::size_t, 3> region{};
  std::uint64_t bytes_before = 0;  ///< In the patches that precede it.
};

/// The patches that make up a box of a packed image's bytes, in order. That is one for a box of
/// pixels, and up to five for a range. There are none if the box cuts through pixels, or has other
/// pitches than the image.
[[nodiscard]] std::vector<Patch> patches_of(const ImageShape& shape, const Layout& layout,
                                            const Extent& extent);

}  // namespace surefoot::driver
