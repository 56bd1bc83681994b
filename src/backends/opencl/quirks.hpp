#pragma once

#include <string_view>

#include "hal/device_info.hpp"

namespace surefoot::driver {

/// How a driver differs from what we assume of one that we know nothing about.
struct Quirks {
  /// An event costs much, and clFinish or a later event tells of a failure just as well.
  bool costly_events = false;
  /// Its own waits keep a core busy, and its callbacks come late. Ours then do the same.
  bool spins = false;
  /// Releasing a buffer waits for the device, so released buffers are kept for reuse.
  bool costly_release = false;
  /// Making a CL_MEM_USE_HOST_PTR buffer pins that memory for all transfers, and copies nothing.
  bool pins_host_pointers = false;
  /// clFinish on a new queue succeeds even if the device is lost.
  bool idle_finish_succeeds = false;
  /// Its kernels on a CPU take any address of the process, though it claims no system SVM.
  bool cpu_takes_any_pointer = false;
  /// With none of its devices present, it lists platforms with CL_OUT_OF_HOST_MEMORY.
  bool absent_means_out_of_memory = false;
};

/// Those that apply before the driver has listed a device.
[[nodiscard]] Quirks quirks_of_library(std::string_view path);
[[nodiscard]] Quirks quirks_of(const DeviceInfo& device);

}  // namespace surefoot::driver
