#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "hal/device_info.hpp"

namespace surefoot {

/// Something optional that a device must have to stand in for one that has it. Each has a row in
/// `feature_table`. Other optional parts of OpenCL are known by their names alone.
enum class Feature : std::uint8_t {
  byte_stores,
  doubles,
  global_int32_base_atomics,
  global_int32_extended_atomics,
  local_int32_base_atomics,
  local_int32_extended_atomics,
  int64_base_atomics,
  int64_extended_atomics,
  images,
};

struct FeatureRow {
  Feature feature;
  /// What OpenCL C defines where the feature exists. A device claims the feature by listing this as
  /// an extension, unless there is a `query`.
  std::string_view macro;
  std::string_view other_macros;  ///< That exist only with it, separated by spaces.
  std::string_view self_test;     ///< The test that a device may fail, and then lose this alone.
  std::uint32_t query = 0;        ///< A cl_bool by which a device claims the feature.
};

inline constexpr std::string_view doubles_test = "doubles";
inline constexpr std::string_view int64_atomics_test = "int64_atomics";

inline constexpr auto feature_table = std::to_array<FeatureRow>({
    {Feature::byte_stores, "cl_khr_byte_addressable_store"},
    {Feature::doubles, "cl_khr_fp64", "cl_amd_fp64 __opencl_c_fp64", doubles_test},
    {Feature::global_int32_base_atomics, "cl_khr_global_int32_base_atomics"},
    {Feature::global_int32_extended_atomics, "cl_khr_global_int32_extended_atomics"},
    {Feature::local_int32_base_atomics, "cl_khr_local_int32_base_atomics"},
    {Feature::local_int32_extended_atomics, "cl_khr_local_int32_extended_atomics"},
    {Feature::int64_base_atomics, "cl_khr_int64_base_atomics", "", int64_atomics_test},
    {Feature::int64_extended_atomics, "cl_khr_int64_extended_atomics", "", int64_atomics_test},
    {.feature = Feature::images,
     .macro = "__IMAGE_SUPPORT__",
     .other_macros = "__opencl_c_images __opencl_c_read_write_images __opencl_c_3d_image_writes "
                     "cl_khr_3d_image_writes cl_khr_depth_images cl_khr_image2d_from_buffer "
                     "cl_khr_srgb_image_writes",
     .query = 0x1016},  // CL_DEVICE_IMAGE_SUPPORT
});

/// A row's `macro`, and then its others.
[[nodiscard]] std::vector<std::string> macros_of(const FeatureRow& row);

/// The number in a text such as "OpenCL C 1.2 Acme", as OpenCL C's macros have it: 120. 0 if there
/// is none.
[[nodiscard]] unsigned version_in(std::string_view text);

/// Whether the device answers clGetKernelSubGroupInfo.
[[nodiscard]] bool has_sub_groups(const DeviceInfo& device);

/// The kinds of shared virtual memory that programs get on the device, as a
/// cl_device_svm_capabilities. A driver works on a copy of the host's memory, so it has no atomics
/// with the host, and no device reaches memory that was not allocated for sharing.
[[nodiscard]] std::uint64_t svm_capabilities(const DeviceInfo& device);

inline constexpr std::string_view usm_extension = "cl_intel_unified_shared_memory";

/// What programs may use on one device: extensions and features of OpenCL C, by name.
class Features {
 public:
  /// Those that the device claims and Surefoot carries (hal/extensions.hpp). The inventory has
  /// already taken from each `DeviceInfo` the claims that failed their self-test.
  [[nodiscard]] static Features of(const DeviceInfo& device);
  [[nodiscard]] static Features of_engine();

  [[nodiscard]] bool has(Feature feature) const;
  /// As in "cl_khr_fp16" or "__opencl_c_subgroups".
  [[nodiscard]] bool has(std::string_view name) const;
  /// Whether it has each `Feature` that `others` has.
  [[nodiscard]] bool includes(const Features& others) const;

  /// In the device's order.
  [[nodiscard]] std::vector<std::string> extensions() const;
  [[nodiscard]] std::vector<std::string> language_features() const;

  /// Makes the device's lists of extensions and of features say these. Each keeps the version that
  /// it had there.
  void describe(DeviceInfo& device) const;

 private:
  std::vector<std::string> names_;
};

}  // namespace surefoot
