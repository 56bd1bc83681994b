#include "devices/selection/ranking.hpp"

#include <CL/cl.h>

#include <algorithm>
#include <array>
#include <tuple>

namespace surefoot::registry {
namespace {

constexpr cl_uint amd = 0x1002;
constexpr cl_uint intel = 0x8086;
constexpr cl_uint nvidia = 0x10de;

/// What a GPU's driver means by a compute unit.
struct ComputeUnit {
  cl_uint vendor;
  std::string_view platform_prefix;
  std::string_view name_prefix;
  unsigned lanes;
  unsigned clock_mhz = 0;  ///< Stands in for a reported clock that is made up.
};

/// The first row that matches counts.
constexpr std::array<ComputeUnit, 4> compute_units{{
    // Subslices, and 400 MHz for every card: iris_screen.c in Mesa 25.0.
    {intel, "rusticl", "", 128, 1500},
    // Execution units: EUCount in cl_device_caps.cpp of Intel's compute-runtime.
    {intel, "", "", 8},
    // On RDNA, pairs of compute units: enableWgpMode_ in rocdevice.cpp of ROCm's CLR.
    {amd, "AMD", "gfx1", 128},
    // Streaming multiprocessors.
    {nvidia, "", "", 128},
}};

constexpr ComputeUnit usual_unit{0, "", "", 64};

const ComputeUnit& compute_unit_of(const Device& device) {
  const DeviceInfo& info = device.info;
  const auto* row = std::ranges::find_if(compute_units, [&](const ComputeUnit& unit) {
    return unit.vendor == info.get<cl_uint>(CL_DEVICE_VENDOR_ID) &&
           info.platform_name.starts_with(unit.platform_prefix) &&
           info.name().starts_with(unit.name_prefix);
  });
  return row != compute_units.end() && is_gpu_or_accelerator(device.kind) ? *row : usual_unit;
}

}  // namespace

double speed_score(const Device& device) {
  const ComputeUnit& unit = compute_unit_of(device);
  const double clock = unit.clock_mhz != 0
                           ? unit.clock_mhz
                           : device.info.get<cl_uint>(CL_DEVICE_MAX_CLOCK_FREQUENCY);
  return clock * unit.lanes * device.info.get<cl_uint>(CL_DEVICE_MAX_COMPUTE_UNITS) /
         (device.drives_display ? 2 : 1);
}

bool ranks_above(const Device& one, const Device& other) {
  const auto rank = [](const Device& device) {
    return std::tuple(device.ranks_last, device.kind, -speed_score(device), device.drives_display);
  };
  return rank(one) < rank(other);
}

}  // namespace surefoot::registry
