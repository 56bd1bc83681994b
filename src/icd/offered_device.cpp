#include "icd/offered_device.hpp"

#include <CL/cl_ext.h>

#include <algorithm>
#include <span>

#include "hal/device_type.hpp"
#include "hal/features.hpp"

namespace surefoot::icd {
namespace {

constexpr cl_device_info kept_texts[] = {CL_DEVICE_NAME, CL_DEVICE_VENDOR, CL_DEVICE_PROFILE};

constexpr cl_device_info kept_uints[] = {
    CL_DEVICE_VENDOR_ID,
    CL_DEVICE_MAX_COMPUTE_UNITS,
    CL_DEVICE_MAX_CLOCK_FREQUENCY,
    CL_DEVICE_ADDRESS_BITS,
    CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR,
    CL_DEVICE_PREFERRED_VECTOR_WIDTH_SHORT,
    CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT,
    CL_DEVICE_PREFERRED_VECTOR_WIDTH_LONG,
    CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT,
    CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE,
    CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR,
    CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT,
    CL_DEVICE_NATIVE_VECTOR_WIDTH_INT,
    CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG,
    CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT,
    CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE,
    CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE,
    CL_DEVICE_GLOBAL_MEM_CACHE_TYPE,
    CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE,
    CL_DEVICE_MAX_CONSTANT_ARGS,
    CL_DEVICE_LOCAL_MEM_TYPE,
    CL_DEVICE_ERROR_CORRECTION_SUPPORT,
    CL_DEVICE_HOST_UNIFIED_MEMORY,
    CL_DEVICE_ENDIAN_LITTLE,
    CL_DEVICE_AVAILABLE,
    CL_DEVICE_COMPILER_AVAILABLE,
    CL_DEVICE_LINKER_AVAILABLE,
    CL_DEVICE_PREFERRED_INTEROP_USER_SYNC,
};

constexpr cl_device_info kept_ulongs[] = {
    CL_DEVICE_MAX_MEM_ALLOC_SIZE,       CL_DEVICE_GLOBAL_MEM_CACHE_SIZE, CL_DEVICE_GLOBAL_MEM_SIZE,
    CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE, CL_DEVICE_LOCAL_MEM_SIZE,        CL_DEVICE_SINGLE_FP_CONFIG,
    CL_DEVICE_DOUBLE_FP_CONFIG,
};

constexpr cl_device_info kept_sizes[] = {
    CL_DEVICE_MAX_WORK_GROUP_SIZE,
    CL_DEVICE_MAX_PARAMETER_SIZE,
    CL_DEVICE_PROFILING_TIMER_RESOLUTION,
    CL_DEVICE_PRINTF_BUFFER_SIZE,
};

// Images, samplers, half precision and partitions.
constexpr cl_device_info zero_uints[] = {
    CL_DEVICE_IMAGE_SUPPORT,
    CL_DEVICE_MAX_READ_IMAGE_ARGS,
    CL_DEVICE_MAX_WRITE_IMAGE_ARGS,
    CL_DEVICE_MAX_SAMPLERS,
    CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF,
    CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF,
    CL_DEVICE_PARTITION_MAX_SUB_DEVICES,
};

constexpr cl_device_info zero_sizes[] = {
    CL_DEVICE_IMAGE2D_MAX_WIDTH,    CL_DEVICE_IMAGE2D_MAX_HEIGHT, CL_DEVICE_IMAGE3D_MAX_WIDTH,
    CL_DEVICE_IMAGE3D_MAX_HEIGHT,   CL_DEVICE_IMAGE3D_MAX_DEPTH,  CL_DEVICE_IMAGE_MAX_BUFFER_SIZE,
    CL_DEVICE_IMAGE_MAX_ARRAY_SIZE,
};

/// An extension that adds device queries and nothing else, so it holds on any device that takes
/// over.
struct QueryExtension {
  std::string_view name;
  cl_device_info first;
  cl_device_info last;
};

constexpr QueryExtension query_extensions[] = {
    {"cl_khr_device_uuid", CL_DEVICE_UUID_KHR, CL_DEVICE_NODE_MASK_KHR},
    {"cl_khr_pci_bus_info", CL_DEVICE_PCI_BUS_INFO_KHR, CL_DEVICE_PCI_BUS_INFO_KHR},
    // NVIDIA answers more than Khronos's header names: copy engines and the PCI address.
    {"cl_nv_device_attribute_query", CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV, 0x400A},
    {"cl_amd_device_attribute_query", CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_AMD,
     CL_DEVICE_AVAILABLE_ASYNC_QUEUES_AMD},
    {"cl_intel_device_attribute_query", CL_DEVICE_IP_VERSION_INTEL,
     CL_DEVICE_FEATURE_CAPABILITIES_INTEL},
};

template <typename T>
void keep(DeviceInfo& offered, const DeviceInfo& device, std::span<const cl_device_info> queries) {
  for (const cl_device_info query : queries) offered.set<T>(query, device.get<T>(query));
}

/// "OpenCL 3.0 CUDA" becomes "OpenCL 1.2 CUDA".
std::string as_version_1_2(const std::string& version, const std::string& prefix) {
  const std::size_t vendor_part =
      version.starts_with(prefix) ? version.find(' ', prefix.size()) : std::string::npos;
  return prefix + "1.2" +
         (vendor_part == std::string::npos ? " Surefoot" : version.substr(vendor_part));
}

void describe_versions(DeviceInfo& offered, const DeviceInfo& device) {
  offered.platform_version = as_version_1_2(device.platform_version, "OpenCL ");
  offered.set_text(CL_DEVICE_VERSION, as_version_1_2(device.text(CL_DEVICE_VERSION), "OpenCL "));
  const std::string language = device.text(CL_DEVICE_OPENCL_C_VERSION);
  offered.set_text(CL_DEVICE_OPENCL_C_VERSION, language.starts_with("OpenCL C 1.")
                                                   ? language
                                                   : as_version_1_2(language, "OpenCL C "));
  // Programs key their caches of binaries on this, and ours must not be mixed with the driver's.
  const std::string driver = device.text(CL_DRIVER_VERSION);
  offered.set_text(CL_DRIVER_VERSION, device.platform_vendor == "Surefoot"
                                          ? driver
                                          : driver + " (Surefoot " SUREFOOT_VERSION ")");
}

void describe_extensions(DeviceInfo& offered, const DeviceInfo& device) {
  std::string names = Features::of(device).extension_list();
  for (const QueryExtension& extension : query_extensions) {
    const auto first = device.answers.lower_bound(extension.first);
    const auto end = device.answers.upper_bound(extension.last);
    if (first == end || !device.has_extension(extension.name)) continue;
    offered.answers.insert(first, end);
    names.append(names.empty() ? "" : " ").append(extension.name);
  }
  offered.set_text(CL_DEVICE_EXTENSIONS, names);
}

void describe_execution(DeviceInfo& offered, const DeviceInfo& device) {
  offered.set<cl_device_type>(CL_DEVICE_TYPE, single_type(device));
  offered.set<cl_uint>(CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS, 3);
  Bytes& sides = offered.answers[CL_DEVICE_MAX_WORK_ITEM_SIZES];
  if (device.answers.contains(CL_DEVICE_MAX_WORK_ITEM_SIZES)) {
    sides = device.answers.at(CL_DEVICE_MAX_WORK_ITEM_SIZES);
  }
  sides.resize(3 * sizeof(size_t));
  // A sub-buffer must suit the widest type, and so the longest pattern of a fill.
  offered.set<cl_uint>(
      CL_DEVICE_MEM_BASE_ADDR_ALIGN,
      std::max<cl_uint>(device.get<cl_uint>(CL_DEVICE_MEM_BASE_ADDR_ALIGN), 8 * sizeof(cl_long16)));
  offered.set<cl_device_exec_capabilities>(CL_DEVICE_EXECUTION_CAPABILITIES, CL_EXEC_KERNEL);
  offered.set<cl_command_queue_properties>(
      CL_DEVICE_QUEUE_PROPERTIES,
      CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE);
}

void describe_absent_features(DeviceInfo& offered) {
  for (const cl_device_info query : zero_uints) offered.set<cl_uint>(query, 0);
  for (const cl_device_info query : zero_sizes) offered.set<size_t>(query, 0);
  offered.set<cl_device_fp_config>(CL_DEVICE_HALF_FP_CONFIG, 0);
  offered.set_text(CL_DEVICE_BUILT_IN_KERNELS, "");
  offered.set<cl_device_id>(CL_DEVICE_PARENT_DEVICE, nullptr);
  offered.set<cl_device_partition_property>(CL_DEVICE_PARTITION_PROPERTIES, 0);
  offered.set<cl_device_partition_property>(CL_DEVICE_PARTITION_TYPE, 0);
  offered.set<cl_device_affinity_domain>(CL_DEVICE_PARTITION_AFFINITY_DOMAIN, 0);
  offered.set<cl_uint>(CL_DEVICE_REFERENCE_COUNT, 1);
}

}  // namespace

DeviceInfo offered_device(const DeviceInfo& device) {
  DeviceInfo offered = device;
  offered.answers.clear();
  for (const cl_device_info query : kept_texts) offered.set_text(query, device.text(query));
  keep<cl_uint>(offered, device, kept_uints);
  keep<cl_ulong>(offered, device, kept_ulongs);
  keep<size_t>(offered, device, kept_sizes);
  describe_versions(offered, device);
  describe_extensions(offered, device);
  describe_execution(offered, device);
  describe_absent_features(offered);
  return offered;
}

}  // namespace surefoot::icd
