#pragma once

#include "hal/device_info.hpp"

namespace surefoot {

/// The type that programs are told: GPU, CPU or accelerator. They compare types with ==, and some
/// drivers set several bits.
[[nodiscard]] inline cl_device_type single_type(const DeviceInfo& device) {
  const auto claimed = device.get<cl_device_type>(CL_DEVICE_TYPE);
  if ((claimed & CL_DEVICE_TYPE_GPU) != 0) return CL_DEVICE_TYPE_GPU;
  return (claimed & CL_DEVICE_TYPE_CPU) != 0 ? CL_DEVICE_TYPE_CPU : CL_DEVICE_TYPE_ACCELERATOR;
}

}  // namespace surefoot
