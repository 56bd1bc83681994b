#include "backends/opencl/device_queries.hpp"

#include <array>

#include "backends/opencl/opencl.hpp"

namespace surefoot::driver {
namespace {

struct QueryRange {
  std::string_view extension;  ///< Empty for the core.
  cl_device_info first;
  cl_device_info last;
};

/// NVIDIA's PCI bus, slot and domain follow its documented queries, and end here.
constexpr cl_device_info device_pci_domain_id_nv = 0x400A;

constexpr std::array<QueryRange, 7> query_ranges{{
    {"", CL_DEVICE_TYPE, CL_DEVICE_PRINTF_BUFFER_SIZE},
    {"cl_nv_device_attribute_query", CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV,
     device_pci_domain_id_nv},
    {"cl_amd_device_attribute_query", CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_AMD,
     CL_DEVICE_GLOBAL_FREE_MEMORY_AMD},
    {"cl_amd_device_attribute_query", CL_DEVICE_SIMD_PER_COMPUTE_UNIT_AMD,
     CL_DEVICE_AVAILABLE_ASYNC_QUEUES_AMD},
    {"cl_intel_device_attribute_query", CL_DEVICE_IP_VERSION_INTEL,
     CL_DEVICE_FEATURE_CAPABILITIES_INTEL},
    {"cl_khr_device_uuid", CL_DEVICE_UUID_KHR, CL_DEVICE_NODE_MASK_KHR},
    {"cl_khr_pci_bus_info", CL_DEVICE_PCI_BUS_INFO_KHR, CL_DEVICE_PCI_BUS_INFO_KHR},
}};

}  // namespace

DeviceInfo query_device(cl_platform_id platform, cl_device_id device) {
  DeviceInfo info;
  info.platform_name = ask_text<&Api::clGetPlatformInfo>(platform, CL_PLATFORM_NAME);
  info.platform_vendor = ask_text<&Api::clGetPlatformInfo>(platform, CL_PLATFORM_VENDOR);
  info.platform_version = ask_text<&Api::clGetPlatformInfo>(platform, CL_PLATFORM_VERSION);
  for (const QueryRange& range : query_ranges) {
    if (!range.extension.empty() && !info.has_extension(range.extension)) continue;
    for (cl_device_info query = range.first; query <= range.last; ++query) {
      if (query == CL_DEVICE_PLATFORM || query == CL_DEVICE_PARENT_DEVICE) continue;
      if (auto answer = ask_bytes<&Api::clGetDeviceInfo>(device, query)) {
        info.answers[query] = *std::move(answer);
      }
    }
  }
  return info;
}

}  // namespace surefoot::driver
