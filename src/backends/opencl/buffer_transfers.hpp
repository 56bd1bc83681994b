#pragma once

#include "backends/opencl/opencl.hpp"
#include "hal/command.hpp"

// Each enqueues a command on plain buffers without blocking, and ignores the command's ids. `event`
// is left as it was if there is nothing to do.
namespace surefoot::driver {

Result<void> enqueue(cl_command_queue queue, cl_mem buffer, const Write& write, OwnedEvent& event);
Result<void> enqueue(cl_command_queue queue, cl_mem buffer, const Read& read, OwnedEvent& event);
Result<void> enqueue(cl_command_queue queue, cl_mem buffer, const Fill& fill, OwnedEvent& event);
Result<void> enqueue(cl_command_queue queue, cl_mem source, cl_mem target, const Copy& copy,
                     OwnedEvent& event);

}  // namespace surefoot::driver
