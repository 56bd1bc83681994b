#pragma once

#include "backends/opencl/buffers.hpp"
#include "backends/opencl/opencl.hpp"
#include "hal/command.hpp"

// Each enqueues a command without blocking. `event` is left null if there is nothing to do.
namespace surefoot::driver {

Result<void> enqueue(cl_command_queue queue, const Buffers& buffers, const Write& write,
                     OwnedEvent& event);
Result<void> enqueue(cl_command_queue queue, const Buffers& buffers, const Read& read,
                     OwnedEvent& event);
Result<void> enqueue(cl_command_queue queue, const Buffers& buffers, const Copy& copy,
                     OwnedEvent& event);
Result<void> enqueue(cl_command_queue queue, const Buffers& buffers, const Fill& fill,
                     OwnedEvent& event);

}  // namespace surefoot::driver
