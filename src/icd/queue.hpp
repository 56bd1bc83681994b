#pragma once

#include <memory>

#include "icd/context.hpp"

namespace surefoot::icd {

struct Queue : Handled<cl_command_queue> {
  Queue(std::shared_ptr<Context> context, cl_command_queue_properties properties,
        std::shared_ptr<surefoot::Queue> core)
      : context(std::move(context)), properties(properties), core(std::move(core)) {}

  const std::shared_ptr<Context> context;
  const cl_command_queue_properties properties;
  const std::shared_ptr<surefoot::Queue> core;
};

}  // namespace surefoot::icd
