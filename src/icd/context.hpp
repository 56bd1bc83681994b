#pragma once

#include <memory>
#include <vector>

#include "icd/device.hpp"
#include "icd/handles.hpp"
#include "runtime/context.hpp"

namespace surefoot::icd {

struct Context : Handled<cl_context> {
  Context(std::shared_ptr<const Device> device, std::vector<cl_context_properties> properties,
          std::unique_ptr<Backend> backend)
      : device(std::move(device)),
        properties(std::move(properties)),
        core(std::move(backend), this->device->offer.refusals) {}

  /// Refuses any device but this context's own with CL_INVALID_DEVICE.
  void require_device(cl_device_id other) const;
  /// The same for a list, which may be absent.
  void require_devices(cl_uint count, const cl_device_id* list) const;

  const std::shared_ptr<const Device> device;
  const std::vector<cl_context_properties> properties;  ///< As given, with the closing zero.
  surefoot::Context core;
};

}  // namespace surefoot::icd
