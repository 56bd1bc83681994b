#include "icd/offered_device.hpp"

#include <CL/cl_ext.h>

#include <algorithm>
#include <span>

#include "hal/device_type.hpp"
#include "hal/extensions.hpp"
#include "hal/features.hpp"
#include "hal/image.hpp"
#include "support/text.hpp"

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
    CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF,
    CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT,
    CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE,
    CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR,
    CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT,
    CL_DEVICE_NATIVE_VECTOR_WIDTH_INT,
    CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG,
    CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF,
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
    CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT,
    CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT,
    CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT,
    CL_DEVICE_MAX_NUM_SUB_GROUPS,
    CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS,
};

constexpr cl_device_info kept_ulongs[] = {
    CL_DEVICE_MAX_MEM_ALLOC_SIZE,       CL_DEVICE_GLOBAL_MEM_CACHE_SIZE, CL_DEVICE_GLOBAL_MEM_SIZE,
    CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE, CL_DEVICE_LOCAL_MEM_SIZE,        CL_DEVICE_HALF_FP_CONFIG,
    CL_DEVICE_SINGLE_FP_CONFIG,         CL_DEVICE_DOUBLE_FP_CONFIG,
};

constexpr cl_device_info kept_sizes[] = {
    CL_DEVICE_MAX_WORK_GROUP_SIZE,        CL_DEVICE_MAX_PARAMETER_SIZE,
    CL_DEVICE_PROFILING_TIMER_RESOLUTION, CL_DEVICE_PRINTF_BUFFER_SIZE,
    CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE,   CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE,
};

constexpr cl_device_info image_uints[] = {
    CL_DEVICE_IMAGE_SUPPORT,
    CL_DEVICE_MAX_READ_IMAGE_ARGS,
    CL_DEVICE_MAX_WRITE_IMAGE_ARGS,
    CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS,
    CL_DEVICE_MAX_SAMPLERS,
    CL_DEVICE_IMAGE_PITCH_ALIGNMENT,
    CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT,
};

constexpr cl_device_info image_sizes[] = {
    CL_DEVICE_IMAGE2D_MAX_WIDTH,    CL_DEVICE_IMAGE2D_MAX_HEIGHT, CL_DEVICE_IMAGE3D_MAX_WIDTH,
    CL_DEVICE_IMAGE3D_MAX_HEIGHT,   CL_DEVICE_IMAGE3D_MAX_DEPTH,  CL_DEVICE_IMAGE_MAX_BUFFER_SIZE,
    CL_DEVICE_IMAGE_MAX_ARRAY_SIZE,
};

// Partitions, queues on the device and pipes.
constexpr cl_device_info zero_uints[] = {
    CL_DEVICE_PARTITION_MAX_SUB_DEVICES,
    CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE,
    CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE,
    CL_DEVICE_MAX_ON_DEVICE_QUEUES,
    CL_DEVICE_MAX_ON_DEVICE_EVENTS,
    CL_DEVICE_PIPE_SUPPORT,
    CL_DEVICE_MAX_PIPE_ARGS,
    CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS,
    CL_DEVICE_PIPE_MAX_PACKET_SIZE,
};

constexpr cl_device_info zero_bitfields[] = {
    CL_DEVICE_PARTITION_AFFINITY_DOMAIN,
    CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES,
    CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES,
};

template <typename T>
void keep(DeviceInfo& offered, const DeviceInfo& device, std::span<const cl_device_info> queries) {
  for (const cl_device_info query : queries) offered.set<T>(query, device.get<T>(query));
}

/// For a query that older devices do not know.
template <typename T>
void keep_or(DeviceInfo& offered, const DeviceInfo& device, cl_device_info query,
             const std::type_identity_t<T>& otherwise) {
  offered.set<T>(query, device.answers.contains(query) ? device.get<T>(query) : otherwise);
}

/// "OpenCL 2.1 Acme" becomes "OpenCL 3.0 Acme": 2.x requires what 3.0 leaves optional.
std::string offered_version(const std::string& version) {
  constexpr std::string_view prefix = "OpenCL ";
  const std::size_t vendor_part =
      version.starts_with(prefix) ? version.find(' ', prefix.size()) : std::string::npos;
  const unsigned number = version_in(version);
  return (number < 200   ? "OpenCL 1.2"
          : number < 310 ? "OpenCL 3.0"
                         : "OpenCL 3.1") +
         (vendor_part == std::string::npos ? " Surefoot" : version.substr(vendor_part));
}

void describe_versions(DeviceInfo& offered, const DeviceInfo& device) {
  offered.platform_version = offered_version(device.platform_version);
  const std::string version = offered_version(device.text(CL_DEVICE_VERSION));
  offered.set_text(CL_DEVICE_VERSION, version);
  offered.set<cl_version>(CL_DEVICE_NUMERIC_VERSION, numeric_version(version_in(version)));
  // Programs key their caches of binaries on this, and ours must not be mixed with the driver's.
  const std::string driver = device.text(CL_DRIVER_VERSION);
  offered.set_text(CL_DRIVER_VERSION, device.platform_vendor == "Surefoot"
                                          ? driver
                                          : driver + " (Surefoot " SUREFOOT_VERSION ")");
  const std::string passed = device.text(CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED);
  offered.set_text(CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED,
                   passed.empty() ? "v0000-01-01-00" : passed);
}

void describe_languages(DeviceInfo& offered, const DeviceInfo& device) {
  const std::string text = device.text(CL_DEVICE_OPENCL_C_VERSION);
  offered.set_text(CL_DEVICE_OPENCL_C_VERSION, version_in(text) != 0 ? text : "OpenCL C 1.2 ");
  const unsigned newest = version_in(offered.text(CL_DEVICE_OPENCL_C_VERSION));
  offered.set<cl_version>(CL_DEVICE_OPENCL_C_NUMERIC_VERSION_KHR, numeric_version(newest));
  std::vector<NamedVersion> all = device.names(CL_DEVICE_OPENCL_C_ALL_VERSIONS);
  if (all.empty()) {
    for (const unsigned version : {100, 110, 120, 200}) {
      if (version <= newest) all.push_back({"OpenCL C", numeric_version(version)});
    }
  }
  offered.set_names(CL_DEVICE_OPENCL_C_ALL_VERSIONS, all);
}

/// Of the intermediate languages, only SPIR-V is carried. A device from before OpenCL 3.0 has only
/// the text.
void describe_spirv_versions(DeviceInfo& offered, const DeviceInfo& device) {
  std::string text;
  std::vector<NamedVersion> versions;
  for (const std::string& name : split(device.text(CL_DEVICE_IL_VERSION), ' ')) {
    if (!name.starts_with("SPIR-V_")) continue;
    text.append(text.empty() ? "" : " ").append(name);
    versions.push_back({"SPIR-V", numeric_version(version_in(name))});
  }
  offered.set_text(CL_DEVICE_IL_VERSION, text);
  offered.set_names(CL_DEVICE_ILS_WITH_VERSION, versions);
}

void describe_extensions(DeviceInfo& offered, const DeviceInfo& device, const Features& features) {
  const auto keep_answer = [&](cl_device_info query) {
    const auto found = device.answers.find(query);
    if (found != device.answers.end()) offered.answers.insert(*found);
  };
  for (const cl_device_info query : extension_queries(device)) keep_answer(query);
  keep_answer(CL_DEVICE_EXTENSIONS_WITH_VERSION);
  keep_answer(CL_DEVICE_OPENCL_C_FEATURES);
  features.describe(offered);
}

/// The queries that repeat what the list of features says.
void describe_language_features(DeviceInfo& offered, const DeviceInfo& device,
                                const Features& features) {
  const auto bit_if = [&](std::string_view name, cl_bitfield bit) {
    return features.has(name) ? bit : 0;
  };
  const cl_bitfield atomics =
      CL_DEVICE_ATOMIC_ORDER_RELAXED | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP |
      bit_if("__opencl_c_atomic_order_acq_rel", CL_DEVICE_ATOMIC_ORDER_ACQ_REL) |
      bit_if("__opencl_c_atomic_order_seq_cst", CL_DEVICE_ATOMIC_ORDER_SEQ_CST) |
      bit_if("__opencl_c_atomic_scope_device", CL_DEVICE_ATOMIC_SCOPE_DEVICE) |
      bit_if("__opencl_c_atomic_scope_all_devices", CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES);
  keep_or<cl_bitfield>(offered, device, CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES, atomics);
  keep_or<cl_bitfield>(
      offered, device, CL_DEVICE_ATOMIC_FENCE_CAPABILITIES,
      atomics | CL_DEVICE_ATOMIC_ORDER_ACQ_REL |
          bit_if("__opencl_c_read_write_images", CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM));
  keep_or<cl_bool>(offered, device, CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT,
                   bit_if("__opencl_c_generic_address_space", CL_TRUE));
  keep_or<cl_bool>(offered, device, CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT,
                   bit_if("__opencl_c_work_group_collective_functions", CL_TRUE));
}

void describe_images(DeviceInfo& offered, const DeviceInfo& device, const Features& features) {
  const DeviceInfo none;
  const DeviceInfo& source = features.has(Feature::images) ? device : none;
  keep<cl_uint>(offered, source, image_uints);
  keep<size_t>(offered, source, image_sizes);
  set_image_formats(offered, image_formats(source));
}

/// A driver works on a copy of the host's memory, which is brought up to date between commands.
void describe_shared_memory(DeviceInfo& offered, const DeviceInfo& device,
                            const Features& features) {
  offered.set<cl_device_svm_capabilities>(CL_DEVICE_SVM_CAPABILITIES, svm_capabilities(device));
  constexpr cl_bitfield between_commands =
      CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL | CL_UNIFIED_SHARED_MEMORY_ATOMIC_ACCESS_INTEL;
  const cl_bitfield kept = device.shares_host_memory ? ~cl_bitfield{0} : between_commands;
  for (cl_device_info query = CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL;
       query <= CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL; ++query) {
    offered.answers.erase(query);
    if (!features.has(usm_extension)) continue;
    const bool is_allocated = query != CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL;
    offered.set<cl_bitfield>(query, is_allocated ? device.get<cl_bitfield>(query) & kept : 0);
  }
}

void describe_execution(DeviceInfo& offered, const DeviceInfo& device) {
  offered.set<cl_device_type>(CL_DEVICE_TYPE, single_type(device));
  offered.set<cl_uint>(CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS, 3);
  Bytes& sides = offered.answers[CL_DEVICE_MAX_WORK_ITEM_SIZES];
  if (device.answers.contains(CL_DEVICE_MAX_WORK_ITEM_SIZES)) {
    sides = device.answers.at(CL_DEVICE_MAX_WORK_ITEM_SIZES);
  }
  sides.resize(3 * sizeof(size_t));
  keep_or<cl_bool>(offered, device, CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT,
                   version_in(device.text(CL_DEVICE_VERSION)) / 100 == 2 ? CL_TRUE : CL_FALSE);
  keep_or<size_t>(offered, device, CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE,
                  std::max(device.get<cl_uint>(CL_DEVICE_WAVEFRONT_WIDTH_AMD), 1U));
  // A sub-buffer must suit the widest type, and so the longest pattern of a fill.
  offered.set<cl_uint>(
      CL_DEVICE_MEM_BASE_ADDR_ALIGN,
      std::max<cl_uint>(device.get<cl_uint>(CL_DEVICE_MEM_BASE_ADDR_ALIGN), 8 * sizeof(cl_long16)));
  offered.set<cl_device_exec_capabilities>(CL_DEVICE_EXECUTION_CAPABILITIES, CL_EXEC_KERNEL);
  offered.set<cl_command_queue_properties>(
      CL_DEVICE_QUEUE_ON_HOST_PROPERTIES,
      CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE);
}

void describe_absent_features(DeviceInfo& offered) {
  for (const cl_device_info query : zero_uints) offered.set<cl_uint>(query, 0);
  for (const cl_device_info query : zero_bitfields) offered.set<cl_bitfield>(query, 0);
  offered.set_text(CL_DEVICE_BUILT_IN_KERNELS, "");
  offered.set_names(CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION, {});
  offered.set<cl_device_id>(CL_DEVICE_PARENT_DEVICE, nullptr);
  offered.set<cl_device_partition_property>(CL_DEVICE_PARTITION_PROPERTIES, 0);
  offered.set<cl_device_partition_property>(CL_DEVICE_PARTITION_TYPE, 0);
  offered.set<cl_uint>(CL_DEVICE_REFERENCE_COUNT, 1);
}

}  // namespace

cl_version numeric_version(unsigned version) {
  return CL_MAKE_VERSION(version / 100, version / 10 % 10, 0);
}

DeviceInfo offered_device(const DeviceInfo& device) {
  DeviceInfo offered = device;
  const Features features = Features::of(device);
  offered.answers.clear();
  describe_extensions(offered, device, features);
  for (const cl_device_info query : kept_texts) offered.set_text(query, device.text(query));
  keep<cl_uint>(offered, device, kept_uints);
  keep<cl_ulong>(offered, device, kept_ulongs);
  keep<size_t>(offered, device, kept_sizes);
  describe_versions(offered, device);
  describe_languages(offered, device);
  describe_spirv_versions(offered, device);
  describe_language_features(offered, device, features);
  describe_images(offered, device, features);
  describe_shared_memory(offered, device, features);
  describe_execution(offered, device);
  describe_absent_features(offered);
  return offered;
}

}  // namespace surefoot::icd
