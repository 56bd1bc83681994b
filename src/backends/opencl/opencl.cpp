#include "backends/opencl/opencl.hpp"

namespace surefoot::driver {
namespace {

std::string status_name(cl_int status) {
#define SUREFOOT_NAME(code) \
  case code:                \
    return #code
  switch (status) {
    SUREFOOT_NAME(CL_DEVICE_NOT_FOUND);
    SUREFOOT_NAME(CL_DEVICE_NOT_AVAILABLE);
    SUREFOOT_NAME(CL_COMPILER_NOT_AVAILABLE);
    SUREFOOT_NAME(CL_MEM_OBJECT_ALLOCATION_FAILURE);
    SUREFOOT_NAME(CL_OUT_OF_RESOURCES);
    SUREFOOT_NAME(CL_OUT_OF_HOST_MEMORY);
    SUREFOOT_NAME(CL_MISALIGNED_SUB_BUFFER_OFFSET);
    SUREFOOT_NAME(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    SUREFOOT_NAME(CL_LINKER_NOT_AVAILABLE);
    SUREFOOT_NAME(CL_INVALID_VALUE);
    SUREFOOT_NAME(CL_INVALID_PLATFORM);
    SUREFOOT_NAME(CL_INVALID_DEVICE);
    SUREFOOT_NAME(CL_INVALID_CONTEXT);
    SUREFOOT_NAME(CL_INVALID_COMMAND_QUEUE);
    SUREFOOT_NAME(CL_INVALID_MEM_OBJECT);
    SUREFOOT_NAME(CL_INVALID_PROGRAM_EXECUTABLE);
    SUREFOOT_NAME(CL_INVALID_ARG_VALUE);
    SUREFOOT_NAME(CL_INVALID_ARG_SIZE);
    SUREFOOT_NAME(CL_INVALID_KERNEL_ARGS);
    SUREFOOT_NAME(CL_INVALID_WORK_GROUP_SIZE);
    SUREFOOT_NAME(CL_INVALID_WORK_ITEM_SIZE);
    SUREFOOT_NAME(CL_INVALID_OPERATION);
    SUREFOOT_NAME(CL_INVALID_BUFFER_SIZE);
    SUREFOOT_NAME(CL_INVALID_GLOBAL_WORK_SIZE);
    SUREFOOT_NAME(CL_PLATFORM_NOT_FOUND_KHR);
    default:
      return "an error";
  }
#undef SUREFOOT_NAME
}

}  // namespace

Error call_error(std::string_view function, cl_int status) {
  if (status == CL_SUCCESS) {
    return make_error(Fault::device, CL_OUT_OF_RESOURCES, "{} returned nothing", function);
  }
  return make_error(Fault::device, status, "{} failed with {} ({})", function, status_name(status),
                    status);
}

}  // namespace surefoot::driver
