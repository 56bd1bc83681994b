#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "hal/region.hpp"

// An image is a buffer with a shape. Transfers address its bytes as they do any buffer's, so only
// launches and a driver's backend know the difference.
namespace surefoot {

struct DeviceInfo;

enum class ImageType : std::uint8_t {
  image1d,
  image1d_buffer,
  image1d_array,
  image2d,
  image2d_array,
  image3d,
};
inline constexpr unsigned image_type_count = 6;

/// The type's cl_mem_object_type, and back.
[[nodiscard]] std::uint32_t object_type_of(ImageType type);
[[nodiscard]] std::optional<ImageType> image_type_of(std::uint32_t object_type);

struct ImageFormat {
  std::uint16_t order = 0;  ///< A cl_channel_order. Depth images have CL_DEPTH.
  std::uint16_t type = 0;   ///< A cl_channel_type.

  /// In bytes, or 0 if OpenCL has no such format.
  [[nodiscard]] std::uint32_t pixel_size() const;
  /// What each stored channel holds, in order: 'r', 'g', 'b', 'a', 'x' for padding, 'i' for
  /// intensity, 'l' for luminance or 'd' for depth. Empty for an unknown order.
  [[nodiscard]] std::string_view channels() const;
  [[nodiscard]] bool is_srgb() const;
  auto operator<=>(const ImageFormat&) const = default;
};

/// Pixel (x, y, z) lies at x * pixel_size + y * row_pitch + z * slice_pitch.
struct ImageShape {
  ImageType type = ImageType::image2d;
  ImageFormat format;
  std::uint32_t width = 1;
  std::uint32_t height = 1;  ///< 1 in every 1D type, arrays too.
  std::uint32_t depth = 1;   ///< Slices of a 3D image, or layers of either kind of array.
  std::uint64_t row_pitch = 0;
  std::uint64_t slice_pitch = 0;  ///< Always `height` rows.

  /// A shape whose rows have no gaps between them.
  [[nodiscard]] static ImageShape packed(ImageType type, ImageFormat format, std::uint32_t width,
                                         std::uint32_t height = 1, std::uint32_t depth = 1);
  /// The box of all its pixels, in bytes.
  [[nodiscard]] Extent extent() const {
    return {std::uint64_t{width} * format.pixel_size(), height, depth};
  }
  /// From the first pixel to the end of the last.
  [[nodiscard]] std::uint64_t size() const {
    return (depth - 1) * slice_pitch + (height - 1) * row_pitch + extent().width;
  }
  auto operator<=>(const ImageShape&) const = default;
};

/// An access qualifier of OpenCL C.
enum class ImageAccess : std::uint8_t { read_only, write_only, read_write };

/// How a kernel declares an image.
struct ImageParameter {
  ImageAccess access = ImageAccess::read_only;
  std::optional<ImageType> type;  ///< Nothing if a driver tells only the name of a typedef.
};

enum class Addressing : std::uint8_t { none, clamp_to_edge, clamp, repeat, mirrored_repeat };
enum class Filter : std::uint8_t { nearest, linear };

struct Sampler {
  bool normalized = false;
  Addressing addressing = Addressing::clamp;
  Filter filter = Filter::nearest;

  auto operator<=>(const Sampler&) const = default;
};

/// What an image may be made for, as in the flags of clGetSupportedImageFormats.
enum class ImageUse : std::uint8_t {
  read_only,
  write_only,
  read_write,             ///< One kernel may read it and another write it.
  kernel_read_and_write,  ///< One kernel may do both.
};
inline constexpr unsigned image_use_count = 4;

/// One row of a device's table of formats.
struct FormatSupport {
  ImageFormat format;
  std::uint32_t uses = 0;  ///< A `bit` for each type and use that it supports.

  [[nodiscard]] static constexpr std::uint32_t bit(ImageType type, ImageUse use) {
    return 1U << (static_cast<unsigned>(type) * image_use_count + static_cast<unsigned>(use));
  }
  [[nodiscard]] bool allows(ImageType type, ImageUse use) const {
    return (uses & bit(type, use)) != 0;
  }
};

/// The key under which `DeviceInfo::answers` keeps the table. It is no query of OpenCL's. Limits on
/// sizes are there under OpenCL's own queries.
inline constexpr std::uint32_t image_formats_query = 0xffff0001;

[[nodiscard]] std::vector<FormatSupport> image_formats(const DeviceInfo& device);
void set_image_formats(DeviceInfo& device, std::span<const FormatSupport> formats);
[[nodiscard]] bool supports_format(const DeviceInfo& device, ImageType type, ImageFormat format,
                                   ImageUse use);

/// Whether the shape's sides are within the device's limits.
[[nodiscard]] bool is_within_limits(const DeviceInfo& device, const ImageShape& shape);

}  // namespace surefoot
