#pragma once

#include <memory>

#include "icd/queue.hpp"

namespace surefoot::icd {

struct Event : Handled<cl_event> {
  Event(std::shared_ptr<Context> context, std::shared_ptr<Queue> queue, cl_command_type type,
        std::shared_ptr<surefoot::Event> core)
      : context(std::move(context)), queue(std::move(queue)), type(type), core(std::move(core)) {}

  const std::shared_ptr<Context> context;
  const std::shared_ptr<Queue> queue;  ///< Null for a user event.
  const cl_command_type type;
  const std::shared_ptr<surefoot::Event> core;
};

}  // namespace surefoot::icd
