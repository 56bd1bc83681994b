#pragma once

#include <CL/cl.h>

#include "hal/device_info.hpp"
#include "hal/image.hpp"

// What makes a cl_image_format and a cl_image_desc valid, whatever the device's limits.
namespace surefoot::icd {

/// Refuses a pair of order and type that neither OpenCL nor the device knows.
[[nodiscard]] ImageFormat checked_format(const cl_image_format* format, const DeviceInfo& device);

/// With the pitches that the description gives or implies. Sides of 0 and bad pitches are refused
/// with `if_malformed`, which differs between the calls that make images.
[[nodiscard]] ImageShape checked_shape(const cl_image_desc& description, ImageFormat format,
                                       bool has_contents, cl_int if_malformed);

}  // namespace surefoot::icd
