#pragma once

#include <memory>
#include <vector>

#include "icd/context.hpp"

namespace surefoot::icd {

struct Queue : Handled<cl_command_queue> {
  Queue(std::shared_ptr<Context> context, cl_command_queue_properties properties,
        std::vector<cl_queue_properties> property_list, std::shared_ptr<surefoot::Queue> core)
      : context(std::move(context)),
        properties(properties),
        property_list(std::move(property_list)),
        core(std::move(core)) {}

  const std::shared_ptr<Context> context;
  const cl_command_queue_properties properties;
  const std::vector<cl_queue_properties> property_list;  ///< As given, with the closing zero.
  const std::shared_ptr<surefoot::Queue> core;
};

}  // namespace surefoot::icd
