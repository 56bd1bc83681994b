#include "hal/image.hpp"

#include <CL/cl.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "hal/device_info.hpp"

namespace surefoot {
namespace {

constexpr std::array<cl_mem_object_type, image_type_count> image_object_types{
    CL_MEM_OBJECT_IMAGE1D, CL_MEM_OBJECT_IMAGE1D_BUFFER, CL_MEM_OBJECT_IMAGE1D_ARRAY,
    CL_MEM_OBJECT_IMAGE2D, CL_MEM_OBJECT_IMAGE2D_ARRAY,  CL_MEM_OBJECT_IMAGE3D};

struct ChannelOrder {
  cl_channel_order order;
  std::string_view channels;
};

constexpr auto channel_orders = std::to_array<ChannelOrder>({
    {CL_R, "r"},        {CL_A, "a"},         {CL_RG, "rg"},       {CL_RA, "ra"},
    {CL_RGB, "rgb"},    {CL_RGBA, "rgba"},   {CL_BGRA, "bgra"},   {CL_ARGB, "argb"},
    {CL_ABGR, "abgr"},  {CL_INTENSITY, "i"}, {CL_LUMINANCE, "l"}, {CL_DEPTH, "d"},
    {CL_Rx, "rx"},      {CL_RGx, "rgx"},     {CL_RGBx, "rgbx"},   {CL_sRGB, "rgb"},
    {CL_sRGBx, "rgbx"}, {CL_sRGBA, "rgba"},  {CL_sBGRA, "bgra"},
});

/// 0 for a type that packs all channels into one number, or is unknown.
std::uint32_t channel_size(cl_channel_type type) {
  switch (type) {
    case CL_SNORM_INT8:
    case CL_UNORM_INT8:
    case CL_SIGNED_INT8:
    case CL_UNSIGNED_INT8:
      return 1;
    case CL_SNORM_INT16:
    case CL_UNORM_INT16:
    case CL_SIGNED_INT16:
    case CL_UNSIGNED_INT16:
    case CL_HALF_FLOAT:
      return 2;
    case CL_SIGNED_INT32:
    case CL_UNSIGNED_INT32:
    case CL_FLOAT:
      return 4;
    default:
      return 0;
  }
}

}  // namespace

std::uint32_t object_type_of(ImageType type) {
  return image_object_types.at(static_cast<std::size_t>(type));
}

std::optional<ImageType> image_type_of(std::uint32_t object_type) {
  const auto* found = std::ranges::find(image_object_types, object_type);
  if (found == image_object_types.end()) return std::nullopt;
  return static_cast<ImageType>(found - image_object_types.begin());
}

std::string_view ImageFormat::channels() const {
  const auto* found = std::ranges::find(channel_orders, order, &ChannelOrder::order);
  return found != channel_orders.end() ? found->channels : std::string_view();
}

bool ImageFormat::is_srgb() const {
  return order == CL_sRGB || order == CL_sRGBx || order == CL_sRGBA || order == CL_sBGRA;
}

std::uint32_t ImageFormat::pixel_size() const {
  const bool has_three = order == CL_RGB || order == CL_RGBx;
  if (type == CL_UNORM_SHORT_565 || type == CL_UNORM_SHORT_555) return has_three ? 2 : 0;
  if (type == CL_UNORM_INT_101010) return has_three ? 4 : 0;
  if (type == CL_UNORM_INT_101010_2) return order == CL_RGBA ? 4 : 0;
  return static_cast<std::uint32_t>(channels().size()) * channel_size(type);
}

ImageShape ImageShape::packed(ImageType type, ImageFormat format, std::uint32_t width,
                              std::uint32_t height, std::uint32_t depth) {
  const std::uint64_t row = std::uint64_t{width} * format.pixel_size();
  return {type, format, width, height, depth, row, row * height};
}

std::vector<FormatSupport> image_formats(const DeviceInfo& device) {
  const auto found = device.answers.find(image_formats_query);
  if (found == device.answers.end()) return {};
  std::vector<FormatSupport> formats(found->second.size() / sizeof(FormatSupport));
  std::ranges::copy_n(found->second.begin(), std::ssize(formats) * sizeof(FormatSupport),
                      std::as_writable_bytes(std::span(formats)).begin());
  return formats;
}

void set_image_formats(DeviceInfo& device, std::span<const FormatSupport> formats) {
  const auto bytes = std::as_bytes(formats);
  device.answers[image_formats_query].assign(bytes.begin(), bytes.end());
}

bool supports_format(const DeviceInfo& device, ImageType type, ImageFormat format, ImageUse use) {
  return std::ranges::any_of(image_formats(device), [&](const FormatSupport& row) {
    return row.format == format && row.allows(type, use);
  });
}

bool is_within_limits(const DeviceInfo& device, const ImageShape& shape) {
  const auto fits = [&](std::uint32_t side, cl_device_info limit) {
    return side <= device.get<std::size_t>(limit);
  };
  switch (shape.type) {
    case ImageType::image1d_buffer:
      return fits(shape.width, CL_DEVICE_IMAGE_MAX_BUFFER_SIZE);
    case ImageType::image3d:
      return fits(shape.width, CL_DEVICE_IMAGE3D_MAX_WIDTH) &&
             fits(shape.height, CL_DEVICE_IMAGE3D_MAX_HEIGHT) &&
             fits(shape.depth, CL_DEVICE_IMAGE3D_MAX_DEPTH);
    default:
      return fits(shape.width, CL_DEVICE_IMAGE2D_MAX_WIDTH) &&
             fits(shape.height, CL_DEVICE_IMAGE2D_MAX_HEIGHT) &&
             (shape.depth == 1 || fits(shape.depth, CL_DEVICE_IMAGE_MAX_ARRAY_SIZE));
  }
}

}  // namespace surefoot
