#pragma once

#include <array>
#include <cstdint>

#include "hal/device_info.hpp"

// What a device says of SPIR-V.
namespace surefoot::spirv {

/// The queries of cl_khr_spirv_queries that OpenCL answers with pointers to names. A `DeviceInfo`
/// has the names themselves, each with its closing zero.
inline constexpr std::uint32_t instruction_sets_query = 0x12B9;
inline constexpr std::uint32_t extensions_query = 0x12BA;
inline constexpr std::array name_queries{instruction_sets_query, extensions_query};
inline constexpr std::uint32_t capabilities_query = 0x12BB;

inline constexpr std::uint32_t float64_capability = 10;
inline constexpr std::uint32_t int64_atomics_capability = 12;

[[nodiscard]] bool is_taken_by(const DeviceInfo& device);

void remove_capability(DeviceInfo& device, std::uint32_t capability);

}  // namespace surefoot::spirv
