#pragma once

#include <memory>
#include <vector>

#include "icd/destructor_callbacks.hpp"
#include "icd/device.hpp"
#include "icd/error_callback.hpp"
#include "icd/handles.hpp"
#include "runtime/context.hpp"

namespace surefoot {
class CoherentBackend;
}

namespace surefoot::icd {

struct Context : Handled<cl_context> {
  Context(std::shared_ptr<const Device> device, std::vector<cl_context_properties> properties,
          ErrorCallback on_error, std::unique_ptr<Backend> backend);
  ~Context() { destructor_callbacks.call(handle()); }

  /// Refuses any device but this context's own with CL_INVALID_DEVICE.
  void require_device(cl_device_id other) const;
  /// The same for a list, which may be absent.
  void require_devices(cl_uint count, const cl_device_id* list) const;

  const std::shared_ptr<const Device> device;
  const std::vector<cl_context_properties> properties;  ///< As given, with the closing zero.
  const ErrorCallback on_error;
  /// The backend of `core`, on a CPU or a device with unified memory. Otherwise null.
  CoherentBackend* const coherence;
  surefoot::Context core;
  DestructorCallbacks<cl_context> destructor_callbacks;
};

}  // namespace surefoot::icd
