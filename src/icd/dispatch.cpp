#include "icd/dispatch.hpp"

#include <cstring>
#include <string_view>

namespace surefoot::icd {
namespace {

void* CL_API_CALL extension_function(const char* name) noexcept {
  const std::string_view wanted = name != nullptr ? name : "";
  const auto named = [](std::string_view name, auto* function) {
    return ExtensionCall{name, reinterpret_cast<void*>(function)};
  };
  for (const ExtensionCall& call :
       {named("clIcdGetPlatformIDsKHR", &clIcdGetPlatformIDsKHR),
        named("clGetPlatformInfo", &clGetPlatformInfo),
        named("clCreateCommandQueueWithPropertiesKHR",
              dispatch_table.clCreateCommandQueueWithProperties),
        named("clCreateProgramWithILKHR", dispatch_table.clCreateProgramWithIL),
        named("clGetKernelSubGroupInfoKHR", dispatch_table.clGetKernelSubGroupInfoKHR),
        nvidia_buffer_call(), suggested_local_size_call()}) {
    if (call.name == wanted) return call.address;
  }
  return usm_call(wanted);
}

void* CL_API_CALL platform_extension_function(cl_platform_id platform, const char* name) noexcept {
  const bool valid = clGetPlatformInfo(platform, CL_PLATFORM_NAME, 0, nullptr, nullptr) == 0;
  return valid ? extension_function(name) : nullptr;
}

cl_icd_dispatch make_dispatch_table() noexcept {
  cl_icd_dispatch table{};
  table.clGetExtensionFunctionAddress = &extension_function;
  table.clGetExtensionFunctionAddressForPlatform = &platform_extension_function;
  for (const auto add :
       {add_platform_calls, add_device_calls, add_context_calls, add_queue_calls, add_event_calls,
        add_memory_calls, add_transfer_calls, add_mapping_calls, add_svm_calls, add_image_calls,
        add_image_transfer_calls, add_sampler_calls, add_program_calls, add_build_calls,
        add_kernel_calls, add_kernel_queries, add_launch_calls, add_declined_calls}) {
    add(table);
  }
  return table;
}

/// OpenCL 3.1's one slot follows those of 3.0, and is in `known` only if the headers are as new.
struct FullTable {
  FullTable() noexcept : known(make_dispatch_table()) {
    constexpr std::size_t slot =
        offsetof(cl_icd_dispatch, clSetContextDestructorCallback) + sizeof(void*);
    const void* address = suggested_local_size_call().address;
    std::memcpy(reinterpret_cast<std::byte*>(this) + slot, static_cast<const void*>(&address),
                sizeof address);
  }

  cl_icd_dispatch known;
  void* spare = nullptr;
};

const FullTable full_table;

}  // namespace

const cl_icd_dispatch& dispatch_table = full_table.known;

}  // namespace surefoot::icd

// What loaders look up by name.
extern "C" {

[[gnu::visibility("default")]] void* CL_API_CALL clGetExtensionFunctionAddress(const char* name) {
  return surefoot::icd::extension_function(name);
}

[[gnu::visibility("default")]] cl_int CL_API_CALL clIcdGetPlatformIDsKHR(cl_uint capacity,
                                                                         cl_platform_id* platforms,
                                                                         cl_uint* count) {
  return surefoot::icd::dispatch_table.clGetPlatformIDs(capacity, platforms, count);
}

[[gnu::visibility("default")]] cl_int CL_API_CALL clGetPlatformInfo(cl_platform_id platform,
                                                                    cl_platform_info query,
                                                                    size_t capacity, void* value,
                                                                    size_t* size) {
  return surefoot::icd::dispatch_table.clGetPlatformInfo(platform, query, capacity, value, size);
}

}  // extern "C"
