#include "icd/image_description.hpp"

#include <algorithm>
#include <limits>

#include "hal/image_names.hpp"
#include "hal/pixels.hpp"
#include "icd/refusal.hpp"

namespace surefoot::icd {
namespace {

bool is_in_specification(ImageFormat format) {
  const std::uint32_t channel_size = element_of(format).size;
  if (format.is_srgb()) return format.type == CL_UNORM_INT8;
  switch (format.order) {
    case CL_RGB:
    case CL_RGBx:
      return channel_size == format.pixel_size();  // A packed type.
    case CL_BGRA:
    case CL_ARGB:
    case CL_ABGR:
      return channel_size == 1;
    case CL_INTENSITY:
    case CL_LUMINANCE:
      return holds_floats(format);
    case CL_DEPTH:
      return format.type == CL_UNORM_INT16 || format.type == CL_FLOAT;
    default:
      return true;
  }
}

}  // namespace

ImageFormat checked_format(const cl_image_format* format, const DeviceInfo& device) {
  require(format != nullptr, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "the format is null");
  const auto known = format_of(*format);
  require(known && (is_in_specification(*known) ||
                    std::ranges::count(image_formats(device), *known, &FormatSupport::format) != 0),
          CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "no format has channel order {:#x} and type {:#x}",
          format->image_channel_order, format->image_channel_data_type);
  return *known;
}

ImageShape checked_shape(const cl_image_desc& description, ImageFormat format, bool has_contents,
                         cl_int if_malformed) {
  const auto type = image_type_of(description.image_type);
  require(type.has_value(), CL_INVALID_IMAGE_DESCRIPTOR, "{:#x} is no type of image",
          description.image_type);
  require(description.num_mip_levels == 0 && description.num_samples == 0,
          CL_INVALID_IMAGE_DESCRIPTOR, "an image has neither mipmaps nor samples");
  const bool has_parent = description.buffer != nullptr;
  require(*type == ImageType::image2d || has_parent == (*type == ImageType::image1d_buffer),
          CL_INVALID_IMAGE_DESCRIPTOR, "this type of image {} a buffer",
          has_parent ? "cannot lie over" : "needs");

  const auto side = [&](size_t pixels, const char* name) {
    require(pixels != 0, if_malformed, "the {} is 0", name);
    require(pixels <= std::numeric_limits<std::uint32_t>::max(), CL_INVALID_IMAGE_SIZE,
            "no device allows a {} of {}", name, pixels);
    return static_cast<std::uint32_t>(pixels);
  };
  ImageShape shape{*type, format, side(description.image_width, "width")};
  if (!is_one_dimensional(*type)) shape.height = side(description.image_height, "height");
  if (*type == ImageType::image3d) shape.depth = side(description.image_depth, "depth");
  if (is_array(*type)) shape.depth = side(description.image_array_size, "number of layers");

  // Pitches that a type has no use for are ignored, as drivers do.
  const bool has_slices = is_array(*type) || *type == ImageType::image3d;
  const std::uint64_t row_pitch =
      *type == ImageType::image1d_buffer ? 0 : description.image_row_pitch;
  const std::uint64_t slice_pitch = has_slices ? description.image_slice_pitch : 0;
  require(has_contents || has_parent || (row_pitch == 0 && slice_pitch == 0), if_malformed,
          "a pitch needs a host pointer");
  const Extent extent = shape.extent();
  shape.row_pitch = row_pitch != 0 ? row_pitch : extent.width;
  require(shape.row_pitch >= extent.width && shape.row_pitch % format.pixel_size() == 0,
          if_malformed, "a row pitch of {} is not {} or more whole pixels", row_pitch, shape.width);
  std::uint64_t slice = 0;
  const bool wraps = __builtin_mul_overflow(shape.row_pitch, shape.height, &slice);
  shape.slice_pitch = slice_pitch != 0 ? slice_pitch : slice;
  require(!wraps && end_of({0, shape.row_pitch, shape.slice_pitch}, extent), CL_INVALID_IMAGE_SIZE,
          "the image is larger than any memory");
  require(shape.slice_pitch >= slice && shape.slice_pitch % format.pixel_size() == 0, if_malformed,
          "a slice pitch of {} does not hold {} rows of {}", slice_pitch, shape.height,
          shape.row_pitch);
  return shape;
}

}  // namespace surefoot::icd
