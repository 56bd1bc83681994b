#pragma once

#include "hal/device_info.hpp"
#include "hal/image.hpp"

namespace surefoot {

/// Whether the engine's kernels can read images of this format, and write them if that is asked.
[[nodiscard]] bool engine_supports(ImageFormat format, bool for_writing);

/// Adds the engine's formats and its limits on images.
void describe_images(DeviceInfo& device);

}  // namespace surefoot
