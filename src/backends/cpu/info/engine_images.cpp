#include "backends/cpu/info/engine_images.hpp"

#include <CL/cl.h>

#include <algorithm>
#include <array>

namespace surefoot {
namespace {

constexpr auto orders = std::to_array<std::uint16_t>({CL_R, CL_A, CL_RG, CL_RA, CL_RGB, CL_RGBA,
                                                      CL_BGRA, CL_ARGB, CL_ABGR, CL_INTENSITY,
                                                      CL_LUMINANCE, CL_DEPTH, CL_sRGBA, CL_sBGRA});

constexpr auto types = std::to_array<std::uint16_t>(
    {CL_SNORM_INT8, CL_SNORM_INT16, CL_UNORM_INT8, CL_UNORM_INT16, CL_SIGNED_INT8, CL_SIGNED_INT16,
     CL_SIGNED_INT32, CL_UNSIGNED_INT8, CL_UNSIGNED_INT16, CL_UNSIGNED_INT32, CL_HALF_FLOAT,
     CL_FLOAT, CL_UNORM_SHORT_565, CL_UNORM_SHORT_555, CL_UNORM_INT_101010, CL_UNORM_INT_101010_2});

bool is_among(std::uint16_t type, std::initializer_list<std::uint16_t> list) {
  return std::ranges::count(list, type) != 0;
}

std::uint32_t uses_of(ImageFormat format) {
  std::uint32_t uses = 0;
  for (unsigned number = 0; number < image_type_count; ++number) {
    const auto type = static_cast<ImageType>(number);
    if (format.order == CL_DEPTH && type != ImageType::image2d && type != ImageType::image2d_array)
      continue;
    for (unsigned kind = 0; kind < image_use_count; ++kind) {
      const auto use = static_cast<ImageUse>(kind);
      if (engine_supports(format, use != ImageUse::read_only))
        uses |= FormatSupport::bit(type, use);
    }
  }
  return uses;
}

}  // namespace

/// Each order has all the types that the specification lets it have.
bool engine_supports(ImageFormat format, bool for_writing) {
  const std::uint16_t type = format.type;
  if (format.pixel_size() == 0) return false;
  switch (format.order) {
    case CL_R:
    case CL_A:
    case CL_RG:
    case CL_RA:
    case CL_RGBA:
      return true;
    case CL_RGB:
      return is_among(type, {CL_UNORM_SHORT_565, CL_UNORM_SHORT_555, CL_UNORM_INT_101010});
    case CL_BGRA:
    case CL_ARGB:
    case CL_ABGR:
      return is_among(type, {CL_SNORM_INT8, CL_UNORM_INT8, CL_SIGNED_INT8, CL_UNSIGNED_INT8});
    case CL_INTENSITY:
    case CL_LUMINANCE:
      return is_among(type, {CL_SNORM_INT8, CL_SNORM_INT16, CL_UNORM_INT8, CL_UNORM_INT16,
                             CL_HALF_FLOAT, CL_FLOAT});
    case CL_DEPTH:
      return is_among(type, {CL_UNORM_INT16, CL_FLOAT});
    default:
      return is_among(format.order, {CL_sRGBA, CL_sBGRA}) && type == CL_UNORM_INT8 && !for_writing;
  }
}

void describe_images(DeviceInfo& device) {
  std::vector<FormatSupport> formats;
  for (const std::uint16_t order : orders) {
    for (const std::uint16_t type : types) {
      if (const std::uint32_t uses = uses_of({order, type}))
        formats.push_back({{order, type}, uses});
    }
  }
  set_image_formats(device, formats);

  // At least those of any GPU, so that the engine can take over from it.
  device.set<cl_bool>(CL_DEVICE_IMAGE_SUPPORT, CL_TRUE);
  device.set<std::size_t>(CL_DEVICE_IMAGE2D_MAX_WIDTH, 32768);
  device.set<std::size_t>(CL_DEVICE_IMAGE2D_MAX_HEIGHT, 32768);
  device.set<std::size_t>(CL_DEVICE_IMAGE3D_MAX_WIDTH, 16384);
  device.set<std::size_t>(CL_DEVICE_IMAGE3D_MAX_HEIGHT, 16384);
  device.set<std::size_t>(CL_DEVICE_IMAGE3D_MAX_DEPTH, 16384);
  device.set<std::size_t>(CL_DEVICE_IMAGE_MAX_ARRAY_SIZE, 8192);
  device.set<std::size_t>(CL_DEVICE_IMAGE_MAX_BUFFER_SIZE, std::size_t{1} << 28);
  device.set<cl_uint>(CL_DEVICE_MAX_READ_IMAGE_ARGS, 256);
  device.set<cl_uint>(CL_DEVICE_MAX_WRITE_IMAGE_ARGS, 128);
  device.set<cl_uint>(CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS, 128);
  device.set<cl_uint>(CL_DEVICE_MAX_SAMPLERS, 32);
  device.set<cl_uint>(CL_DEVICE_IMAGE_PITCH_ALIGNMENT, 1);
  device.set<cl_uint>(CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT, 1);
}

}  // namespace surefoot
