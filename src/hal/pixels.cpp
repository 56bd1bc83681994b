#include "hal/pixels.hpp"

#include <CL/cl.h>
#include <CL/cl_half.h>

#include <algorithm>
#include <bit>
#include <cmath>

namespace surefoot {
namespace {

using Colour = std::array<std::uint32_t, 4>;

bool is_signed_integer(cl_channel_type type) {
  return type == CL_SIGNED_INT8 || type == CL_SIGNED_INT16 || type == CL_SIGNED_INT32;
}

bool is_unsigned_integer(cl_channel_type type) {
  return type == CL_UNSIGNED_INT8 || type == CL_UNSIGNED_INT16 || type == CL_UNSIGNED_INT32;
}

bool is_signed_normalised(cl_channel_type type) {
  return type == CL_SNORM_INT8 || type == CL_SNORM_INT16;
}

/// The bits of red, green, blue and alpha in a type that packs them, from the top down.
std::optional<std::array<unsigned, 4>> packed_widths(cl_channel_type type) {
  if (type == CL_UNORM_SHORT_565) return {{5, 6, 5, 0}};
  if (type == CL_UNORM_SHORT_555) return {{5, 5, 5, 0}};
  if (type == CL_UNORM_INT_101010) return {{10, 10, 10, 0}};
  if (type == CL_UNORM_INT_101010_2) return {{10, 10, 10, 2}};
  return std::nullopt;
}

/// Rounds to the nearest even. `lowest` is 0 or -1.
std::uint32_t quantised(float value, float lowest, unsigned bits) {
  if (std::isnan(value)) return 0;
  const float scaled = std::clamp(value, lowest, 1.0F) * static_cast<float>((1U << bits) - 1);
  return static_cast<std::uint32_t>(
      static_cast<std::int32_t>(scaled - std::remainder(scaled, 1.0F)));
}

float srgb_of_linear(float value) {
  if (!(value >= 0.0031308F)) return 12.92F * value;
  return static_cast<float>(1.055 * std::pow(static_cast<double>(value), 1 / 2.4) - 0.055);
}

std::uint32_t stored_channel(cl_channel_type type, unsigned bits, std::uint32_t given) {
  const auto real = std::bit_cast<float>(given);
  if (type == CL_HALF_FLOAT) return cl_half_from_float(real, CL_HALF_RTE);
  if (bits == 32) return given;
  if (is_unsigned_integer(type)) return std::min(given, (1U << bits) - 1);
  if (is_signed_integer(type)) {
    const std::int32_t most = (1 << (bits - 1)) - 1;
    return static_cast<std::uint32_t>(
        std::clamp(static_cast<std::int32_t>(given), -most - 1, most));
  }
  return is_signed_normalised(type) ? quantised(real, -1, bits - 1) : quantised(real, 0, bits);
}

}  // namespace

bool holds_floats(ImageFormat format) {
  return !is_signed_integer(format.type) && !is_unsigned_integer(format.type);
}

ElementType element_of(ImageFormat format) {
  const std::size_t parts = packed_widths(format.type) ? 1 : format.channels().size();
  const auto size = static_cast<std::uint8_t>(format.pixel_size() / parts);
  if (format.type == CL_FLOAT || format.type == CL_HALF_FLOAT) return {ElementType::real, size};
  const bool is_signed = is_signed_integer(format.type) || is_signed_normalised(format.type);
  return {is_signed ? ElementType::signed_integer : ElementType::unsigned_integer, size};
}

bool is_packed(ImageFormat format) {
  return element_of(format).size * format.channels().size() != format.pixel_size();
}

Bytes pixel_of(ImageFormat format, const void* colour) {
  Colour given{};
  std::memcpy(given.data(), colour, format.order == CL_DEPTH ? sizeof given[0] : sizeof given);
  Bytes pixel(format.pixel_size());
  if (const auto widths = packed_widths(format.type)) {
    std::uint32_t word = 0;
    for (std::size_t index = 0; index < given.size(); ++index) {
      const unsigned bits = widths->at(index);
      word = word << bits | quantised(std::bit_cast<float>(given.at(index)), 0, bits);
    }
    std::memcpy(pixel.data(), &word, pixel.size());
    return pixel;
  }
  for (std::size_t index = 0; format.is_srgb() && index < 3; ++index) {
    given.at(index) =
        std::bit_cast<std::uint32_t>(srgb_of_linear(std::bit_cast<float>(given.at(index))));
  }
  const std::size_t size = element_of(format).size;
  std::byte* next = pixel.data();
  for (const char channel : format.channels()) {
    // Intensity, luminance and depth are taken from red.
    const std::size_t index = std::string_view("rgba").find(channel);
    const std::uint32_t value =
        channel == 'x' ? 0 : stored_channel(format.type, 8 * size, given.at(index < 4 ? index : 0));
    std::memcpy(next, &value, size);
    next += size;
  }
  return pixel;
}

float float_of_half(std::uint16_t half) {
  return cl_half_to_float(half);
}

}  // namespace surefoot
