#pragma once

#include <CL/cl.h>

#include <chrono>

#include "hal/device_info.hpp"
#include "platform/machine.hpp"

namespace surefoot {

/// How long either end of a channel to `device` spins before it sleeps. Waking from a futex takes
/// tens of microseconds, which a GPU's short kernels would feel. But a device that computes on the
/// host needs the core, and so does a small machine: they get `briefly`.
inline std::chrono::microseconds spin_time(const DeviceInfo& device,
                                           std::chrono::microseconds briefly) {
  const bool computes_on_host =
      device.shares_host_memory ||
      (device.get<cl_device_type>(CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU) != 0;
  return computes_on_host || os::usable_cores() < 4 ? briefly : std::chrono::milliseconds(2);
}

}  // namespace surefoot
