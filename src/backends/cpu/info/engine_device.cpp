#include "backends/cpu/info/engine_device.hpp"

#include <CL/cl_ext.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <array>

#include "backends/cpu/info/engine_images.hpp"
#include "backends/cpu/info/engine_spirv.hpp"
#include "hal/features.hpp"
#include "platform/host.hpp"
#include "platform/machine.hpp"
#include "platform/target.hpp"

namespace surefoot {
namespace {

void describe_identity(DeviceInfo& device, const os::Processor& processor, bool as_gpu) {
  device.platform_name = "Surefoot CPU";
  device.platform_vendor = "Surefoot";
  device.platform_version = "OpenCL 3.1 Surefoot " SUREFOOT_VERSION;
  device.set<cl_device_type>(CL_DEVICE_TYPE, as_gpu ? CL_DEVICE_TYPE_GPU : CL_DEVICE_TYPE_CPU);
  device.set_text(CL_DEVICE_NAME, "Surefoot CPU (" + processor.name + ")");
  device.set_text(CL_DEVICE_VENDOR, "Surefoot");
  device.set<cl_uint>(CL_DEVICE_VENDOR_ID, 0);
  device.set_text(CL_DRIVER_VERSION, SUREFOOT_VERSION);
  device.set_text(CL_DEVICE_PROFILE, "FULL_PROFILE");
  device.set_text(CL_DEVICE_VERSION, "OpenCL 3.1 Surefoot");
  device.set_text(CL_DEVICE_OPENCL_C_VERSION, "OpenCL C 1.2 Surefoot");
  device.set_text(CL_DEVICE_BUILT_IN_KERNELS, "");
  device.set_names(CL_DEVICE_OPENCL_C_ALL_VERSIONS, {{"OpenCL C", CL_MAKE_VERSION(1, 0, 0)},
                                                     {"OpenCL C", CL_MAKE_VERSION(1, 1, 0)},
                                                     {"OpenCL C", CL_MAKE_VERSION(1, 2, 0)},
                                                     {"OpenCL C", CL_MAKE_VERSION(3, 0, 0)},
                                                     {"OpenCL C", CL_MAKE_VERSION(3, 1, 0)}});
  device.set_names(CL_DEVICE_EXTENSIONS_WITH_VERSION,
                   {{"cl_khr_integer_dot_product", CL_MAKE_VERSION(2, 0, 0)}});
  Features::of_engine().describe(device);
  for (const auto query :
       {CL_DEVICE_AVAILABLE, CL_DEVICE_COMPILER_AVAILABLE, CL_DEVICE_LINKER_AVAILABLE,
        CL_DEVICE_ENDIAN_LITTLE, CL_DEVICE_PREFERRED_INTEROP_USER_SYNC}) {
    device.set<cl_bool>(query, CL_TRUE);
  }
}

/// The device's is the same in every process on this machine, and the driver's for each release.
void describe_uuids(DeviceInfo& device) {
  const auto set_from = [&](cl_device_info query, const std::string& text) {
    device.set<XXH128_hash_t>(query, XXH3_128bits(text.data(), text.size()));
  };
  set_from(CL_DEVICE_UUID_KHR, device.name() + os::machine_identity());
  set_from(CL_DRIVER_UUID_KHR, device.platform_version);
  device.set<cl_bool>(CL_DEVICE_LUID_VALID_KHR, CL_FALSE);
  device.answers[CL_DEVICE_LUID_KHR] = Bytes(CL_LUID_SIZE_KHR);
  device.set<cl_uint>(CL_DEVICE_NODE_MASK_KHR, 0);
}

void describe_memory(DeviceInfo& device, const os::Processor& processor) {
  const cl_ulong memory = os::usable_memory();
  device.shares_host_memory = true;
  device.set<cl_bool>(CL_DEVICE_HOST_UNIFIED_MEMORY, CL_TRUE);
  device.set<cl_bool>(CL_DEVICE_ERROR_CORRECTION_SUPPORT, CL_FALSE);
  device.set<cl_uint>(CL_DEVICE_ADDRESS_BITS, 64);
  device.set<cl_ulong>(CL_DEVICE_GLOBAL_MEM_SIZE, memory);
  device.set<cl_ulong>(CL_DEVICE_MAX_MEM_ALLOC_SIZE, memory / 4 * 3);
  device.set<cl_ulong>(CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE, std::min<cl_ulong>(memory / 4, 1 << 30));
  device.set<cl_uint>(CL_DEVICE_MAX_CONSTANT_ARGS, 512);
  device.set<cl_device_mem_cache_type>(CL_DEVICE_GLOBAL_MEM_CACHE_TYPE, CL_READ_WRITE_CACHE);
  device.set<cl_uint>(CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE, processor.cache_line);
  device.set<cl_ulong>(CL_DEVICE_GLOBAL_MEM_CACHE_SIZE, processor.cache_size);
  device.set<cl_device_local_mem_type>(CL_DEVICE_LOCAL_MEM_TYPE, CL_GLOBAL);
  device.set<cl_ulong>(CL_DEVICE_LOCAL_MEM_SIZE, engine_local_memory);
  device.set<cl_uint>(CL_DEVICE_MEM_BASE_ADDR_ALIGN, 8 * sizeof(cl_long16));
  device.set<cl_uint>(CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE, sizeof(cl_long16));
  device.set<std::size_t>(CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE, engine_variable_memory);
  device.set<std::size_t>(CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE, engine_variable_memory);
  device.set<std::size_t>(CL_DEVICE_MAX_PARAMETER_SIZE, 32768);
  device.set<std::size_t>(CL_DEVICE_PRINTF_BUFFER_SIZE, 16 << 20);
}

void describe_shared_memory(DeviceInfo& device) {
  device.set<cl_device_svm_capabilities>(
      CL_DEVICE_SVM_CAPABILITIES,
      CL_DEVICE_SVM_COARSE_GRAIN_BUFFER | CL_DEVICE_SVM_FINE_GRAIN_BUFFER | CL_DEVICE_SVM_ATOMICS);
  for (const auto query :
       {CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL, CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL,
        CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL,
        CL_DEVICE_CROSS_DEVICE_SHARED_MEM_CAPABILITIES_INTEL}) {
    device.set<cl_bitfield>(query, CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL |
                                       CL_UNIFIED_SHARED_MEMORY_ATOMIC_ACCESS_INTEL |
                                       CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ACCESS_INTEL |
                                       CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ATOMIC_ACCESS_INTEL);
  }
}

void describe_arithmetic(DeviceInfo& device, const os::Target& target) {
  struct Width {
    cl_device_info preferred, native;
    unsigned element_size;
  };
  for (const Width& width : {
           Width{CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR, CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR, 1},
           Width{CL_DEVICE_PREFERRED_VECTOR_WIDTH_SHORT, CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT, 2},
           Width{CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT, CL_DEVICE_NATIVE_VECTOR_WIDTH_INT, 4},
           Width{CL_DEVICE_PREFERRED_VECTOR_WIDTH_LONG, CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG, 8},
           Width{CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF, CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF, 4},
           Width{CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT, CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT, 4},
           Width{CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE, CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE, 8},
       }) {
    device.set<cl_uint>(width.preferred, 1);  // The lanes are filled with work-items.
    device.set<cl_uint>(width.native, std::min(target.vector_bytes / width.element_size, 16U));
  }
  device.set<std::size_t>(CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE,
                          target.vector_bytes / sizeof(float));
  constexpr cl_device_fp_config ieee = CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST |
                                       CL_FP_ROUND_TO_ZERO | CL_FP_ROUND_TO_INF | CL_FP_FMA;
  device.set<cl_device_fp_config>(CL_DEVICE_SINGLE_FP_CONFIG,
                                  ieee | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT);
  device.set<cl_device_fp_config>(CL_DEVICE_DOUBLE_FP_CONFIG, ieee);
  device.set<cl_device_fp_config>(
      CL_DEVICE_HALF_FP_CONFIG, CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST | CL_FP_FMA);
}

void describe_extensions(DeviceInfo& device) {
  device.set<cl_device_integer_dot_product_capabilities_khr>(
      CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES_KHR,
      CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_KHR |
          CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_PACKED_KHR);
  for (const auto query : {CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_8BIT_KHR,
                           CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_4x8BIT_PACKED_KHR})
    device.set<cl_device_integer_dot_product_acceleration_properties_khr>(query, {});
  // CL_DEVICE_{SINGLE,DOUBLE,HALF}_FP_ATOMIC_CAPABILITIES_EXT, which older headers lack: loads and
  // stores, sums and extremes, in global and in local memory.
  for (const cl_device_info query : {0x4231, 0x4232, 0x4233})
    device.set<cl_bitfield>(query, 0x7 | 0x7 << 16);
}

void describe_execution(DeviceInfo& device, const os::Processor& processor, unsigned threads) {
  constexpr std::size_t group = engine_max_group_size;
  device.set<cl_uint>(CL_DEVICE_MAX_COMPUTE_UNITS, threads != 0 ? threads : os::usable_cores());
  device.set<cl_uint>(CL_DEVICE_MAX_CLOCK_FREQUENCY, processor.clock_mhz);
  device.set<cl_uint>(CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS, 3);
  device.set<std::size_t>(CL_DEVICE_MAX_WORK_GROUP_SIZE, group);
  device.set<std::array<std::size_t, 3>>(CL_DEVICE_MAX_WORK_ITEM_SIZES, {group, group, group});
  device.set<cl_bool>(CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT, CL_TRUE);
  device.set<cl_uint>(CL_DEVICE_MAX_NUM_SUB_GROUPS, group / engine_sub_group_sizes.front());
  device.set<cl_bool>(CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS, CL_TRUE);
  device.answers[CL_DEVICE_SUB_GROUP_SIZES_INTEL] = bytes_of(engine_sub_group_sizes);
  device.set<std::size_t>(CL_DEVICE_PROFILING_TIMER_RESOLUTION, 1);
  device.set<cl_device_exec_capabilities>(CL_DEVICE_EXECUTION_CAPABILITIES, CL_EXEC_KERNEL);
}

}  // namespace

DeviceInfo engine_device(const Settings& settings) {
  const os::Processor processor = os::processor();
  DeviceInfo device;
  describe_identity(device, processor, settings.cpu_as_gpu);
  describe_uuids(device);
  describe_memory(device, processor);
  describe_shared_memory(device);
  describe_arithmetic(device, os::host_target());
  describe_extensions(device);
  describe_execution(device, processor, settings.threads);
  describe_images(device);
  describe_spirv(device);
  return device;
}

}  // namespace surefoot
