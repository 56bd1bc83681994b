#pragma once

#include <cstdint>

#include "hal/device_info.hpp"
#include "hal/image.hpp"
#include "hal/program_facts.hpp"

// What the bytes of a pixel mean, for the host.
namespace surefoot {

/// Whether kernels see its channels as floats, and not as integers.
[[nodiscard]] bool holds_floats(ImageFormat format);

/// The type in which it stores a channel, or all channels if it packs them.
[[nodiscard]] ElementType element_of(ImageFormat format);

/// Whether its channels share one number.
[[nodiscard]] bool is_packed(ImageFormat format);

/// The pixel that a kernel would write for `colour`: four floats or 32-bit integers, as the format
/// takes, or one float for a depth.
[[nodiscard]] Bytes pixel_of(ImageFormat format, const void* colour);

[[nodiscard]] float float_of_half(std::uint16_t half);

}  // namespace surefoot
