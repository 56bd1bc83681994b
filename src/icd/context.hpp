#pragma once

#include <memory>
#include <vector>

#include "icd/destructor_callbacks.hpp"
#include "icd/device.hpp"
#include "icd/error_callback.hpp"
#include "icd/handles.hpp"
#include "icd/svm_allocations.hpp"
#include "runtime/context.hpp"

namespace surefoot::icd {

/// Names a device by its place among those of its context.
using DeviceIndex = std::uint8_t;
using DeviceIndices = std::vector<DeviceIndex>;

struct Context : Handled<cl_context> {
  Context(Devices devices, std::vector<cl_context_properties> properties, ErrorCallback on_error,
          std::unique_ptr<Backend> backend);
  ~Context() { destructor_callbacks.call(handle()); }

  /// Refuses any device but this context's own with CL_INVALID_DEVICE.
  [[nodiscard]] DeviceIndex index_of(cl_device_id device) const;
  /// The same for a list. One that is absent stands for all.
  [[nodiscard]] DeviceIndices indices_of(cl_uint count, const cl_device_id* list) const;
  [[nodiscard]] std::vector<cl_device_id> handles_of(const DeviceIndices& indices) const;

  /// The largest of a limit among the devices.
  [[nodiscard]] std::uint64_t most(std::uint64_t Limits::* limit) const;

  const Devices devices;
  const std::vector<cl_context_properties> properties;  ///< As given, with the closing zero.
  const ErrorCallback on_error;
  /// Whether a device is a CPU or has unified memory, so that its own driver would compute in the
  /// program's memory.
  const bool is_on_the_host;
  /// The backend of `core`, if so, or if a device has memory that the host uses without a map.
  CoherentBackend* const coherence;
  surefoot::Context core;
  SvmAllocations svm{core, coherence};
  DestructorCallbacks<cl_context> destructor_callbacks;
};

}  // namespace surefoot::icd
