#include "hal/extensions.hpp"

#include <CL/cl_ext.h>

#include <algorithm>

#include "hal/spirv_support.hpp"

namespace surefoot {
namespace {

/// They add to the language or the compiler's options, and to nothing else. A star ends a family.
// clang-format off
constexpr std::string_view of_the_language[] = {
    "__opencl_c_*", "cles_khr_int64",
    "cl_khr_3d_image_writes", "cl_khr_async_work_group_copy_fence", "cl_khr_byte_addressable_store",
    "cl_khr_depth_images", "cl_khr_expect_assume", "cl_khr_extended_async_copies",
    "cl_khr_extended_bit_ops", "cl_khr_fp16", "cl_khr_fp64", "cl_khr_global_int32_*",
    "cl_khr_int64_*", "cl_khr_local_int32_*", "cl_khr_select_fprounding_mode",
    "cl_khr_spirv_extended_debug_info", "cl_khr_spirv_linkonce_odr",
    "cl_khr_spirv_no_integer_wrap_decoration",
    "cl_khr_srgb_image_writes", "cl_khr_subgroup_*", "cl_khr_work_group_uniform_arithmetic",
    "cl_amd_fp64", "cl_amd_media_ops", "cl_amd_media_ops2", "cl_amd_popcnt", "cl_amd_printf",
    "cl_amd_vec3",
    "cl_arm_integer_dot_product_*", "cl_arm_thread_limit_hint",
    "cl_img_bitwise_ops", "cl_img_dot_interleaved", "cl_img_matrix_multiply", "cl_img_swap_ops",
    "cl_intel_bfloat16*", "cl_intel_devicelib_assert", "cl_intel_dot_accumulate",
    "cl_intel_global_float_atomics", "cl_intel_media_block_io", "cl_intel_printf",
    "cl_intel_spirv_media_block_io", "cl_intel_spirv_subgroups",
    "cl_intel_sigmoid", "cl_intel_split_work_group_barrier", "cl_intel_subgroup_*",
    "cl_intel_subgroups_*", "cl_intel_vec_len_hint",
    "cl_nv_compiler_options", "cl_nv_copy_opts", "cl_nv_pragma_unroll",
    "cl_qcom_bitreverse", "cl_qcom_dot_product8", "cl_qcom_reqd_sub_group_size",
    "cl_qcom_subgroup_shuffle"};

/// They add calls or properties, which the ICD has.
constexpr std::string_view with_calls[] = {
    "cl_khr_create_command_queue", "cl_khr_icd", "cl_khr_priority_hints", "cl_khr_subgroups",
    "cl_khr_suggested_local_work_size", "cl_khr_throttle_hints", "cl_intel_subgroups",
    "cl_nv_create_buffer"};

/// Kernels can use these only with objects that the ICD cannot make.
constexpr std::string_view withheld[] = {
    "__opencl_c_device_enqueue", "__opencl_c_pipes", "cl_khr_device_enqueue_local_arg_types",
    "cl_khr_gl_depth_images", "cl_khr_gl_msaa_sharing", "cl_khr_gl_sharing", "cl_khr_mipmap_image",
    "cl_khr_mipmap_image_writes"};
// clang-format on

/// An extension that adds a range of device queries, and perhaps calls or to the language.
struct WithQueries {
  std::string_view name;
  cl_device_info first;
  cl_device_info last;
};

constexpr WithQueries with_queries[] = {
    {"cl_khr_device_uuid", CL_DEVICE_UUID_KHR, CL_DEVICE_NODE_MASK_KHR},
    {"cl_khr_extended_versioning", CL_DEVICE_NUMERIC_VERSION_KHR,
     CL_DEVICE_EXTENSIONS_WITH_VERSION_KHR},
    {"cl_khr_il_program", CL_DEVICE_IL_VERSION_KHR, CL_DEVICE_IL_VERSION_KHR},
    {"cl_khr_image2d_from_buffer", CL_DEVICE_IMAGE_PITCH_ALIGNMENT,
     CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT},
    {"cl_khr_integer_dot_product", 0x1073, 0x1075},
    {"cl_khr_kernel_clock", 0x1076, 0x1076},
    {"cl_khr_pci_bus_info", CL_DEVICE_PCI_BUS_INFO_KHR, CL_DEVICE_PCI_BUS_INFO_KHR},
    {"cl_khr_spirv_queries", spirv::instruction_sets_query, spirv::capabilities_query},
    {"cl_khr_subgroup_named_barrier", 0x2035, 0x2035},
    {"cl_ext_cxx_for_opencl", 0x4230, 0x4230},
    {"cl_ext_float_atomics", 0x4231, 0x4233},
    {"cl_amd_device_attribute_query", CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_AMD,
     CL_DEVICE_GLOBAL_FREE_MEMORY_AMD},
    {"cl_amd_device_attribute_query", CL_DEVICE_SIMD_PER_COMPUTE_UNIT_AMD,
     CL_DEVICE_AVAILABLE_ASYNC_QUEUES_AMD},
    {"cl_arm_core_id", 0x40BF, 0x40BF},
    {"cl_intel_device_attribute_query", CL_DEVICE_IP_VERSION_INTEL,
     CL_DEVICE_FEATURE_CAPABILITIES_INTEL},
    {"cl_intel_required_subgroup_size", CL_DEVICE_SUB_GROUP_SIZES_INTEL,
     CL_DEVICE_SUB_GROUP_SIZES_INTEL},
    {"cl_intel_unified_shared_memory", CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL,
     CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL},
    // NVIDIA answers more than Khronos's header names: copy engines and the PCI address.
    {"cl_nv_device_attribute_query", CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV, 0x400A},
};

bool is_among(std::string_view name, const auto& patterns) {
  return std::ranges::any_of(patterns, [&](std::string_view pattern) {
    return pattern.ends_with('*') ? name.starts_with(pattern.substr(0, pattern.size() - 1))
                                  : name == pattern;
  });
}

}  // namespace

bool is_carried(std::string_view name) {
  return !is_among(name, withheld) &&
         (is_among(name, of_the_language) || is_among(name, with_calls) ||
          std::ranges::count(with_queries, name, &WithQueries::name) != 0);
}

std::vector<std::string> withheld_macros(const DeviceInfo& device) {
  const std::vector<NamedVersion> features = device.names(CL_DEVICE_OPENCL_C_FEATURES);
  std::vector<std::string> names;
  for (const std::string_view name : withheld) {
    if (device.has_extension(name) ||
        std::ranges::count(features, name, &NamedVersion::name) != 0) {
      names.emplace_back(name);
    }
  }
  return names;
}

std::vector<std::uint32_t> extension_queries(const DeviceInfo& device) {
  std::vector<std::uint32_t> queries;
  for (const auto& [name, first, last] : with_queries) {
    if (!device.has_extension(name)) continue;
    for (cl_device_info query = first; query <= last; ++query) queries.push_back(query);
  }
  return queries;
}

}  // namespace surefoot
