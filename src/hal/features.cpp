#include "hal/features.hpp"

#include <CL/cl.h>

#include <algorithm>

#include "hal/extensions.hpp"
#include "support/text.hpp"

namespace surefoot {
namespace {

/// All that the engine's device claims. Its compiler has those that are of the language.
constexpr std::string_view engine_names[] = {
    "cl_khr_byte_addressable_store",
    "cl_khr_fp64",
    "cl_khr_global_int32_base_atomics",
    "cl_khr_global_int32_extended_atomics",
    "cl_khr_local_int32_base_atomics",
    "cl_khr_local_int32_extended_atomics",
    "cl_khr_int64_base_atomics",
    "cl_khr_int64_extended_atomics",
    "cl_khr_create_command_queue",
    "cl_khr_device_uuid",
    "cl_khr_expect_assume",
    "cl_khr_extended_versioning",
    "cl_khr_il_program",
    "cl_khr_spirv_linkonce_odr",
    "cl_khr_spirv_no_integer_wrap_decoration",
    "cl_khr_spirv_queries",
    "cl_khr_suggested_local_work_size",
    "cl_khr_3d_image_writes",
    "cl_khr_depth_images",
    "cl_khr_image2d_from_buffer",
    "__opencl_c_images",
    "__opencl_c_3d_image_writes",
    "__opencl_c_read_write_images",
    "cl_khr_fp16",
    "cl_khr_extended_bit_ops",
    "cl_khr_integer_dot_product",
    "cl_khr_subgroups",
    "cl_khr_subgroup_ballot",
    "cl_khr_subgroup_clustered_reduce",
    "cl_khr_subgroup_extended_types",
    "cl_khr_subgroup_non_uniform_arithmetic",
    "cl_khr_subgroup_non_uniform_vote",
    "cl_khr_subgroup_rotate",
    "cl_khr_subgroup_shuffle",
    "cl_khr_subgroup_shuffle_relative",
    "cl_ext_float_atomics",
    "cl_intel_required_subgroup_size",
    usm_extension,
    "__opencl_c_fp64",
    "__opencl_c_int64",
    "__opencl_c_atomic_order_acq_rel",
    "__opencl_c_atomic_order_seq_cst",
    "__opencl_c_atomic_scope_all_devices",
    "__opencl_c_atomic_scope_device",
    "__opencl_c_generic_address_space",
    "__opencl_c_integer_dot_product_input_4x8bit",
    "__opencl_c_integer_dot_product_input_4x8bit_packed",
    "__opencl_c_program_scope_global_variables",
    "__opencl_c_subgroups",
    "__opencl_c_work_group_collective_functions",
    "__opencl_c_ext_fp16_global_atomic_add",
    "__opencl_c_ext_fp16_global_atomic_load_store",
    "__opencl_c_ext_fp16_global_atomic_min_max",
    "__opencl_c_ext_fp16_local_atomic_add",
    "__opencl_c_ext_fp16_local_atomic_load_store",
    "__opencl_c_ext_fp16_local_atomic_min_max",
    "__opencl_c_ext_fp32_global_atomic_add",
    "__opencl_c_ext_fp32_global_atomic_min_max",
    "__opencl_c_ext_fp32_local_atomic_add",
    "__opencl_c_ext_fp32_local_atomic_min_max",
    "__opencl_c_ext_fp64_global_atomic_add",
    "__opencl_c_ext_fp64_global_atomic_min_max",
    "__opencl_c_ext_fp64_local_atomic_add",
    "__opencl_c_ext_fp64_local_atomic_min_max",
};

constexpr std::string_view language_prefix = "__opencl_c_";

/// OpenCL C 2.0 requires these.
constexpr std::string_view features_of_version_2[] = {
    "__opencl_c_atomic_order_acq_rel",  "__opencl_c_atomic_order_seq_cst",
    "__opencl_c_atomic_scope_device",   "__opencl_c_atomic_scope_all_devices",
    "__opencl_c_generic_address_space", "__opencl_c_program_scope_global_variables",
    "__opencl_c_read_write_images",     "__opencl_c_work_group_collective_functions",
};

/// A device from before OpenCL 3.0 has no list. Some of these are subject to `feature_table`.
std::vector<std::string> language_features_of(const DeviceInfo& device) {
  std::vector<std::string> names;
  if (device.answers.contains(CL_DEVICE_OPENCL_C_FEATURES)) {
    for (const auto& [name, version] : device.names(CL_DEVICE_OPENCL_C_FEATURES)) {
      if (name.starts_with(language_prefix)) names.push_back(name);
    }
    return names;
  }
  names = {"__opencl_c_fp64", "__opencl_c_images"};
  if (device.text(CL_DEVICE_PROFILE) == "FULL_PROFILE") names.emplace_back("__opencl_c_int64");
  if (device.has_extension("cl_khr_3d_image_writes")) {
    names.emplace_back("__opencl_c_3d_image_writes");
  }
  if (device.has_extension("cl_khr_subgroups")) names.emplace_back("__opencl_c_subgroups");
  if (version_in(device.text(CL_DEVICE_OPENCL_C_VERSION)) >= 200) {
    names.insert(names.end(), std::begin(features_of_version_2), std::end(features_of_version_2));
  }
  return names;
}

void set_list(DeviceInfo& device, cl_device_info query, const std::vector<std::string>& names,
              cl_version usual_version) {
  const std::vector<NamedVersion> known = device.names(query);
  std::vector<NamedVersion> list;
  for (const std::string& name : names) {
    const auto found = std::ranges::find(known, name, &NamedVersion::name);
    list.push_back({name, found != known.end() ? found->version : usual_version});
  }
  device.set_names(query, list);
}

}  // namespace

std::vector<std::string> macros_of(const FeatureRow& row) {
  std::vector<std::string> names = split(row.other_macros, ' ');
  names.emplace(names.begin(), row.macro);
  return names;
}

unsigned version_in(std::string_view text) {
  const std::size_t at = text.find_first_of("0123456789");
  if (at == std::string_view::npos || text.size() < at + 3 || text[at + 1] != '.' ||
      text[at + 2] < '0' || text[at + 2] > '9') {
    return 0;
  }
  return 100 * (text[at] - '0') + 10 * (text[at + 2] - '0');
}

bool has_sub_groups(const DeviceInfo& device) {
  return device.get<cl_uint>(CL_DEVICE_MAX_NUM_SUB_GROUPS) != 0 ||
         device.has_extension("cl_khr_subgroups") || device.has_extension("cl_intel_subgroups");
}

std::uint64_t svm_capabilities(const DeviceInfo& device) {
  const auto claimed = device.get<cl_bitfield>(CL_DEVICE_SVM_CAPABILITIES);
  if ((claimed & CL_DEVICE_SVM_COARSE_GRAIN_BUFFER) == 0 ||
      device.get<cl_uint>(CL_DEVICE_ADDRESS_BITS) != 8 * sizeof(void*)) {
    return 0;
  }
  return claimed & (CL_DEVICE_SVM_COARSE_GRAIN_BUFFER | CL_DEVICE_SVM_FINE_GRAIN_BUFFER |
                    (device.shares_host_memory ? CL_DEVICE_SVM_ATOMICS : 0));
}

Features Features::of(const DeviceInfo& device) {
  Features features;
  const auto add_carried = [&](const std::vector<std::string>& names) {
    for (const std::string& name : names) {
      if (is_carried(name) && !features.has(name)) features.names_.push_back(name);
    }
  };
  add_carried(split(device.text(CL_DEVICE_EXTENSIONS), ' '));
  add_carried(language_features_of(device));
  if (svm_capabilities(device) == 0) std::erase(features.names_, usm_extension);
  for (const FeatureRow& row : feature_table) {
    if (row.query != 0 && device.get<cl_bool>(row.query) != CL_FALSE) {
      features.names_.emplace_back(row.macro);
    }
    if (features.has(row.macro)) continue;
    for (const std::string& name : macros_of(row)) std::erase(features.names_, name);
  }
  return features;
}

Features Features::of_engine() {
  Features features;
  features.names_.assign(std::begin(engine_names), std::end(engine_names));
  if (features.has("__opencl_c_images")) features.names_.emplace_back("__IMAGE_SUPPORT__");
  return features;
}

bool Features::has(Feature feature) const {
  return has(std::ranges::find(feature_table, feature, &FeatureRow::feature)->macro);
}

bool Features::has(std::string_view name) const {
  return std::ranges::find(names_, name) != names_.end();
}

bool Features::includes(const Features& others) const {
  return std::ranges::all_of(feature_table, [&](const FeatureRow& row) {
    return has(row.macro) || !others.has(row.macro);
  });
}

std::vector<std::string> Features::extensions() const {
  std::vector<std::string> names = names_;
  std::erase_if(names, [](const std::string& name) { return name.starts_with("__"); });
  return names;
}

std::vector<std::string> Features::language_features() const {
  std::vector<std::string> names = names_;
  std::erase_if(names, [](const std::string& name) { return !name.starts_with(language_prefix); });
  return names;
}

void Features::describe(DeviceInfo& device) const {
  std::string list;
  for (const std::string& name : extensions()) list.append(list.empty() ? "" : " ").append(name);
  device.set_text(CL_DEVICE_EXTENSIONS, list);
  set_list(device, CL_DEVICE_EXTENSIONS_WITH_VERSION, extensions(), CL_MAKE_VERSION(1, 0, 0));
  set_list(device, CL_DEVICE_OPENCL_C_FEATURES, language_features(), CL_MAKE_VERSION(3, 0, 0));
}

}  // namespace surefoot
