#pragma once

#include <memory>
#include <vector>

#include "icd/context.hpp"

namespace surefoot::icd {

struct Queue : Handled<cl_command_queue> {
  Queue(std::shared_ptr<Context> context, DeviceIndex device,
        cl_command_queue_properties properties, std::vector<cl_queue_properties> property_list,
        std::shared_ptr<surefoot::Queue> core)
      : context(std::move(context)),
        device(device),
        properties(properties),
        property_list(std::move(property_list)),
        core(std::move(core)) {}

  const std::shared_ptr<Context> context;
  const DeviceIndex device;
  cl_command_queue_properties properties;  ///< Only `set_queue_property` changes this and `core`.
  const std::vector<cl_queue_properties> property_list;  ///< As given, with the closing zero.
  std::shared_ptr<surefoot::Queue> core;
};

}  // namespace surefoot::icd
