#pragma once

#include <CL/cl.h>

#include <array>
#include <optional>

#include "hal/device_info.hpp"
#include "hal/image.hpp"

// Images and samplers in the terms of OpenCL's API, for the two layers that speak it.
namespace surefoot {

/// Nothing for a format whose pixels have no known size.
[[nodiscard]] inline std::optional<ImageFormat> format_of(const cl_image_format& given) {
  const ImageFormat format{static_cast<std::uint16_t>(given.image_channel_order),
                           static_cast<std::uint16_t>(given.image_channel_data_type)};
  if (format.order != given.image_channel_order || format.type != given.image_channel_data_type ||
      format.pixel_size() == 0) {
    return std::nullopt;
  }
  return format;
}

[[nodiscard]] constexpr cl_mem_flags flags_of(ImageUse use) {
  constexpr std::array<cl_mem_flags, image_use_count> flags{
      CL_MEM_READ_ONLY, CL_MEM_WRITE_ONLY, CL_MEM_READ_WRITE, CL_MEM_KERNEL_READ_AND_WRITE};
  return flags.at(static_cast<std::size_t>(use));
}

// The enumerations are in OpenCL's order.
[[nodiscard]] constexpr cl_addressing_mode addressing_mode_of(Addressing addressing) {
  return CL_ADDRESS_NONE + static_cast<cl_uint>(addressing);
}
[[nodiscard]] constexpr cl_filter_mode filter_mode_of(Filter filter) {
  return CL_FILTER_NEAREST + static_cast<cl_uint>(filter);
}
[[nodiscard]] constexpr cl_kernel_arg_access_qualifier qualifier_of(ImageAccess access) {
  return CL_KERNEL_ARG_ACCESS_READ_ONLY + static_cast<cl_uint>(access);
}

[[nodiscard]] constexpr bool is_one_dimensional(ImageType type) {
  return type == ImageType::image1d || type == ImageType::image1d_buffer ||
         type == ImageType::image1d_array;
}
[[nodiscard]] constexpr bool is_array(ImageType type) {
  return type == ImageType::image1d_array || type == ImageType::image2d_array;
}

/// The sides that origins and regions count in: the layers of a 1D array are its second.
[[nodiscard]] inline std::array<std::uint64_t, 3> sides_of(const ImageShape& shape) {
  if (shape.type == ImageType::image1d_array) return {shape.width, shape.depth, 1};
  return {shape.width, shape.height, shape.depth};
}

/// Whether a 2D image may lie over a buffer.
[[nodiscard]] inline bool has_images_over_buffers(const DeviceInfo& device) {
  return device.has_extension("cl_khr_image2d_from_buffer") ||
         device.get<cl_uint>(CL_DEVICE_IMAGE_PITCH_ALIGNMENT) != 0;
}

}  // namespace surefoot
