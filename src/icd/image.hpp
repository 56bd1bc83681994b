#pragma once

#include "icd/memory.hpp"

namespace surefoot::icd {

/// Refuses with CL_INVALID_OPERATION unless the context has a device with images.
void require_images(const Context& context);

/// A box of an image's pixels, in bytes. The layers of a 1D array are its rows.
struct MemoryBox {
  Extent extent;
  Layout in_buffer;  ///< In the image's `core`.
  Layout in_host;    ///< From its `host_pointer`, if it has one.
};

/// Refuses with CL_INVALID_VALUE a box that is empty or not inside the image.
[[nodiscard]] MemoryBox checked_box(const Memory& image, const size_t* origin,
                                    const size_t* region);

/// The pitch of a shape's slices as OpenCL reports it, which is 0 for types that have none.
[[nodiscard]] std::uint64_t reported_slice_pitch(const ImageShape& shape);

}  // namespace surefoot::icd
