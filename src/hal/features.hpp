#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "hal/device_info.hpp"

namespace surefoot {

/// Something that OpenCL leaves optional. Each has a row in `feature_table`.
enum class Feature : std::uint8_t {
  byte_stores,
  doubles,
  global_int32_base_atomics,
  global_int32_extended_atomics,
  local_int32_base_atomics,
  local_int32_extended_atomics,
  int64_base_atomics,
  int64_extended_atomics,
  halves,
  images,
};

struct FeatureRow {
  Feature feature;
  /// What OpenCL C defines where the feature exists. A device claims the feature by listing this as
  /// an extension, unless there is a `query`.
  std::string_view macro;
  std::string_view other_macros;  ///< That compilers define with it, separated by spaces.
  std::string_view self_test;     ///< The test that a device may fail, and then lose this alone.
  std::uint32_t query = 0;        ///< A cl_bool by which a device claims the feature.
  bool supported = true;          ///< Whether Surefoot can carry it, and the engine has it.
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
    {.feature = Feature::halves, .macro = "cl_khr_fp16", .supported = false},
    {.feature = Feature::images,
     .macro = "__IMAGE_SUPPORT__",
     .query = 0x1016,  // CL_DEVICE_IMAGE_SUPPORT
     .supported = false},
});

/// A row's `macro`, and then its others.
[[nodiscard]] std::vector<std::string> macros_of(const FeatureRow& row);

/// What programs may use on one device.
class Features {
 public:
  /// Those that the device claims and Surefoot supports. The inventory has already taken from each
  /// `DeviceInfo` the claims that failed their self-test.
  [[nodiscard]] static Features of(const DeviceInfo& device);
  [[nodiscard]] static Features of_engine();

  [[nodiscard]] bool has(Feature feature) const { return (bits_ & bit(feature)) != 0; }
  [[nodiscard]] bool includes(Features others) const { return (others.bits_ & ~bits_) == 0; }

  /// The names of those that are extensions, in the table's order.
  [[nodiscard]] std::vector<std::string_view> extensions() const;
  /// The same, as in CL_DEVICE_EXTENSIONS.
  [[nodiscard]] std::string extension_list() const;

 private:
  static constexpr std::uint64_t bit(Feature feature) {
    return std::uint64_t{1} << static_cast<unsigned>(feature);
  }

  std::uint64_t bits_ = 0;
};

}  // namespace surefoot
