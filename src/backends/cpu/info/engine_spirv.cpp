#include "backends/cpu/info/engine_spirv.hpp"

#include <CL/cl.h>

#include <span>

#include "hal/spirv_support.hpp"

namespace surefoot {
namespace {

constexpr unsigned newest_minor_version = 4;

constexpr std::string_view spirv_instruction_sets[] = {"OpenCL.std"};

constexpr std::string_view spirv_extensions[] = {
    "SPV_EXT_relaxed_printf_string_address_space",
    "SPV_EXT_shader_atomic_float16_add",
    "SPV_EXT_shader_atomic_float_add",
    "SPV_EXT_shader_atomic_float_min_max",
    "SPV_KHR_bit_instructions",
    "SPV_KHR_expect_assume",
    "SPV_KHR_integer_dot_product",
    "SPV_KHR_linkonce_odr",
    "SPV_KHR_no_integer_wrap_decoration",
    "SPV_KHR_subgroup_rotate",
    "SPV_KHR_uniform_group_instructions",
};

constexpr auto spirv_capabilities = std::to_array<std::uint32_t>({
    4,     // Addresses
    5,     // Linkage
    6,     // Kernel
    7,     // Vector16
    8,     // Float16Buffer
    9,     // Float16
    10,    // Float64
    11,    // Int64
    12,    // Int64Atomics
    13,    // ImageBasic
    14,    // ImageReadWrite
    18,    // Groups
    20,    // LiteralSampler
    22,    // Int16
    38,    // GenericPointer
    39,    // Int8
    43,    // Sampled1D
    44,    // Image1D
    46,    // SampledBuffer
    47,    // ImageBuffer
    58,    // SubgroupDispatch
    61,    // GroupNonUniform
    62,    // GroupNonUniformVote
    63,    // GroupNonUniformArithmetic
    64,    // GroupNonUniformBallot
    65,    // GroupNonUniformShuffle
    66,    // GroupNonUniformShuffleRelative
    67,    // GroupNonUniformClustered
    5612,  // AtomicFloat32MinMaxEXT
    5613,  // AtomicFloat64MinMaxEXT
    5616,  // AtomicFloat16MinMaxEXT
    5629,  // ExpectAssumeKHR
    6017,  // DotProductInput4x8Bit
    6018,  // DotProductInput4x8BitPacked
    6019,  // DotProduct
    6025,  // BitInstructions
    6026,  // GroupNonUniformRotateKHR
    6033,  // AtomicFloat32AddEXT
    6034,  // AtomicFloat64AddEXT
    6095,  // AtomicFloat16AddEXT
    6400,  // GroupUniformArithmeticKHR
});

Bytes with_closing_zeros(std::span<const std::string_view> names) {
  Bytes bytes;
  for (const std::string_view name : names) {
    for (const char letter : name) bytes.push_back(static_cast<std::byte>(letter));
    bytes.emplace_back();
  }
  return bytes;
}

}  // namespace

void describe_spirv(DeviceInfo& device) {
  std::string text;
  for (unsigned minor = 0; minor <= newest_minor_version; ++minor) {
    text.append(text.empty() ? "" : " ").append("SPIR-V_1.").append(std::to_string(minor));
  }
  device.set_text(CL_DEVICE_IL_VERSION, text);
  device.answers[spirv::instruction_sets_query] = with_closing_zeros(spirv_instruction_sets);
  device.answers[spirv::extensions_query] = with_closing_zeros(spirv_extensions);
  device.answers[spirv::capabilities_query] = bytes_of(spirv_capabilities);
}

}  // namespace surefoot
