#include "source/macro_guesses.hpp"

#include <CL/cl_ext.h>

#include <algorithm>
#include <map>

#include "hal/extensions.hpp"
#include "hal/features.hpp"
#include "source/build_options.hpp"
#include "source/macro_names.hpp"
#include "support/text.hpp"

namespace surefoot {
namespace {

constexpr cl_uint nvidia_pci_id = 0x10DE;
constexpr cl_uint amd_pci_id = 0x1002;

/// Every OpenCL compiler in use is built on Clang, which defines macros that start so.
constexpr std::string_view clang_prefixes[] = {
    "__clang",    "__llvm__",         "__VERSION__",
    "__STDC__",   "__STDC_VERSION__", "__SIZEOF_",
    "__ATOMIC_",  "__ORDER_",         "__BYTE_ORDER__",
    "__FLT_",     "__DBL_",           "__INT",
    "__UINT",     "__CHAR",           "__SCHAR_",
    "__SHRT_",    "__LONG_",          "__SIZE_",
    "__PTRDIFF_", "__OPENCL_MEMORY_", "__FINITE_MATH_ONLY__",
    "__DATE__",   "__TIME",           "__kernel_exec",
    "kernel_exec"};

using MacroValues = std::map<std::string, std::string>;

std::string version_macro(const std::string& switches) {
  return std::to_string(language_version(switches).value_or(120));
}

MacroValues macros_of_the_language(const DeviceInfo& device, const std::string& switches) {
  const unsigned version = std::min(version_in(device.text(CL_DEVICE_VERSION)), 310U);
  MacroValues macros{{"__OPENCL_VERSION__", std::to_string(version)},
                     {"__OPENCL_C_VERSION__", version_macro(switches)},
                     {"CL_VERSION_1_0", "100"},
                     {"CL_VERSION_1_1", "110"},
                     {"CL_VERSION_1_2", "120"},
                     {"CL_VERSION_2_0", "200"},
                     {"CL_VERSION_3_0", "300"},
                     {"__ENDIAN_LITTLE__", "1"}};
  if (version == 310) macros["CL_VERSION_3_1"] = "310";
  if (switches.find("-cl-fast-relaxed-math") != std::string::npos) {
    macros["__FAST_RELAXED_MATH__"] = "1";
  }
  if (device.text(CL_DEVICE_PROFILE) == "EMBEDDED_PROFILE") macros["__EMBEDDED_PROFILE__"] = "1";
  for (const std::string& extension : split(device.text(CL_DEVICE_EXTENSIONS), ' ')) {
    macros[extension] = "1";
  }
  for (const std::string& name : withheld_macros(device)) macros.erase(name);
  const Features features = Features::of(device);
  if (features.has(Feature::images)) macros["__IMAGE_SUPPORT__"] = "1";
  if (language_version(switches) >= 300U) {
    for (const std::string& name : features.language_features()) macros[name] = "1";
  }
  return macros;
}

MacroValues macros_of_the_vendor(const DeviceInfo& device, const std::string& switches) {
  const GpuVendor vendor = gpu_vendor_of(device);
  if (vendor == GpuVendor::nvidia && device.platform_vendor.starts_with("NVIDIA")) {
    return {{"__NV_CL_C_VERSION", version_macro(switches)}};
  }
  if (vendor == GpuVendor::amd && device.platform_vendor.starts_with("Advanced Micro Devices")) {
    const std::string width = std::to_string(warp_width_of(device));
    return {{"__AMD__", "1"},
            {"__AMDGPU__", "1"},
            {"__AMDGCN__", "1"},
            {"__AMDGCN_WAVEFRONT_SIZE", width},
            {"__AMDGCN_WAVEFRONT_SIZE__", width}};
  }
  if (device.platform_name == "Portable Computing Language") {
    return {
        {"POCL_DEVICE_ADDRESS_BITS", std::to_string(device.get<cl_uint>(CL_DEVICE_ADDRESS_BITS))}};
  }
  return {};
}

}  // namespace

GpuVendor gpu_vendor_of(const DeviceInfo& device) {
  const auto type = device.get<cl_device_type>(CL_DEVICE_TYPE);
  if ((type & CL_DEVICE_TYPE_CPU) != 0 && (type & CL_DEVICE_TYPE_GPU) == 0) return GpuVendor::other;
  const auto id = device.get<cl_uint>(CL_DEVICE_VENDOR_ID);
  const auto is_named = [&](std::string_view start) {
    return lower_case(device.text(CL_DEVICE_VENDOR)).starts_with(start) ||
           lower_case(device.platform_vendor).starts_with(start);
  };
  if (id == nvidia_pci_id || is_named("nvidia")) return GpuVendor::nvidia;
  if (id == amd_pci_id || is_named("advanced micro devices") || is_named("amd")) {
    return GpuVendor::amd;
  }
  return GpuVendor::other;
}

std::uint32_t warp_width_of(const DeviceInfo& device) {
  const GpuVendor vendor = gpu_vendor_of(device);
  if (vendor == GpuVendor::nvidia) return 32;
  if (vendor != GpuVendor::amd) return 0;
  return device.get<cl_uint>(CL_DEVICE_WAVEFRONT_WIDTH_AMD) == 32 ? 32 : 64;
}

PredefinedMacro guess_macro(const DeviceInfo& device, const std::string& name,
                            const std::string& switches) {
  for (const MacroValues& macros :
       {macros_of_the_language(device, switches), macros_of_the_vendor(device, switches)}) {
    if (const auto found = macros.find(name); found != macros.end()) {
      return {name, switches, true, found->second};
    }
  }
  if (is_double_constant(name)) return {name, switches, Features::of(device).has(Feature::doubles)};
  const auto starts_name = [&](std::string_view prefix) { return name.starts_with(prefix); };
  return {name, switches,
          is_standard_constant(name) || std::ranges::any_of(clang_prefixes, starts_name)};
}

}  // namespace surefoot
