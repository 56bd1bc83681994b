// Making images, and asking about them.

#include "icd/image.hpp"

#include <algorithm>

#include "hal/image_names.hpp"
#include "icd/answer.hpp"
#include "icd/dispatch.hpp"
#include "icd/image_description.hpp"
#include "icd/memory_flags.hpp"
#include "icd/rectangle.hpp"
#include "runtime/coherence.hpp"

namespace surefoot::icd {
namespace {

const DeviceInfo& device_of(const Context& context) {
  return context.devices.front()->offer.device;
}

ImageUse use_of(cl_mem_flags flags) {
  for (const ImageUse use :
       {ImageUse::kernel_read_and_write, ImageUse::read_only, ImageUse::write_only}) {
    if ((flags & flags_of(use)) != 0) return use;
  }
  return ImageUse::read_write;
}

void require_supported(const Context& context, const ImageShape& shape, cl_mem_flags flags) {
  const DeviceInfo& device = device_of(context);
  require(is_within_limits(device, shape), CL_INVALID_IMAGE_SIZE,
          "{} x {} x {} pixels are more than the device allows", shape.width, shape.height,
          shape.depth);
  // Without a flag for writes, kernels can still read a 3D image that the host has filled.
  const ImageUse use = use_of(flags);
  const bool is_read_anyway =
      use == ImageUse::read_write && shape.type == ImageType::image3d &&
      supports_format(device, shape.type, shape.format, ImageUse::read_only);
  require(is_read_anyway || supports_format(device, shape.type, shape.format, use),
          CL_IMAGE_FORMAT_NOT_SUPPORTED,
          "the device has no such images of channel order {:#x} and type {:#x}", shape.format.order,
          shape.format.type);
}

/// `given` has the pitches of `contents`.
cl_mem create_own(std::shared_ptr<Context> context, cl_mem_flags flags, const ImageShape& given,
                  void* contents) {
  require_supported(*context, given, flags);
  const auto shape =
      ImageShape::packed(given.type, given.format, given.width, given.height, given.depth);
  const std::uint64_t largest = context->most(&Limits::buffer_size);
  require(shape.size() <= largest, CL_MEM_OBJECT_ALLOCATION_FAILURE,
          "an image holds up to {} bytes, not {}", largest, shape.size());
  const Layout in_host{0, given.row_pitch, given.slice_pitch};
  if ((flags & CL_MEM_USE_HOST_PTR) == 0) {
    auto core = unwrap(context->core.create_image(shape, contents, in_host));
    return create<Memory>(std::move(context), std::move(core), flags, nullptr, Image{shape, shape})
        ->handle();
  }
  // Coherence pairs each byte with one of the host's, so it needs a buffer that has the gaps too.
  const bool keeps_gaps = context->is_on_the_host && given.size() != shape.size();
  auto core = unwrap(keeps_gaps ? context->core.create_buffer(given.size(), nullptr)
                                : context->core.create_image(shape, nullptr, {}));
  if (context->is_on_the_host) {
    unwrap(context->coherence->bind(*core, contents, (flags & CL_MEM_READ_ONLY) == 0));
  }
  return create<Memory>(std::move(context), std::move(core), flags, contents,
                        Image{keeps_gaps ? given : shape, given})
      ->handle();
}

Image over_buffer(const Memory& buffer, const ImageShape& shape) {
  if (shape.type == ImageType::image2d) {
    const DeviceInfo& device = device_of(*buffer.context);
    require(has_images_over_buffers(device), CL_INVALID_OPERATION,
            "the device cannot lay a 2D image over a buffer");
    const std::uint64_t alignment =
        std::uint64_t{shape.format.pixel_size()} *
        std::max(device.get<cl_uint>(CL_DEVICE_IMAGE_PITCH_ALIGNMENT), 1U);
    require(shape.row_pitch % alignment == 0, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
            "a row pitch of {} is no multiple of {}", shape.row_pitch, alignment);
  }
  require(shape.size() <= buffer.size, CL_INVALID_IMAGE_DESCRIPTOR,
          "an image of {} bytes overruns a buffer of {}", shape.size(), buffer.size);
  return {shape, shape};
}

Image over_image(Image image, const ImageShape& shape) {
  const ImageShape& old = image.shape;
  require(shape.type == ImageType::image2d && old.type == ImageType::image2d &&
              shape.width == old.width && shape.height == old.height,
          CL_INVALID_IMAGE_DESCRIPTOR, "only a 2D image of the same size can lie over an image");
  const auto channels = [](ImageFormat format) {
    return format.order == CL_DEPTH ? "r" : format.channels();
  };
  require(shape.format.type == old.format.type && channels(shape.format) == channels(old.format),
          CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "the two images' formats have different channels");
  image.shape.format = image.in_host.format = shape.format;
  return image;
}

cl_mem create_over(const std::shared_ptr<Context>& context, cl_mem_flags asked,
                   const ImageShape& shape, cl_mem parent_handle) {
  const auto parent = checked<Memory>(parent_handle, CL_INVALID_IMAGE_DESCRIPTOR);
  require(parent->context == context, CL_INVALID_IMAGE_DESCRIPTOR,
          "the memory object is of another context");
  const cl_mem_flags flags = inherited_flags(asked, parent->flags);
  require_supported(*context, shape, flags);
  const Image image =
      parent->image ? over_image(*parent->image, shape) : over_buffer(*parent, shape);
  return create<Memory>(parent, flags, image)->handle();
}

cl_mem create_described(cl_context handle, cl_mem_flags flags, const cl_image_format* format,
                        const cl_image_desc* description, void* contents, cl_int if_malformed) {
  auto context = checked<Context>(handle);
  require_images(*context);
  require_valid_flags(flags & ~CL_MEM_KERNEL_READ_AND_WRITE,
                      kernel_access | host_access | placement);
  const ImageFormat pixels = checked_format(format, device_of(*context));
  require(description != nullptr, CL_INVALID_IMAGE_DESCRIPTOR, "the description is null");
  require((contents != nullptr) == ((flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR)) != 0),
          description->buffer != nullptr ? CL_INVALID_VALUE : CL_INVALID_HOST_PTR,
          "a host pointer and a flag that uses it must come together");
  const ImageShape shape = checked_shape(*description, pixels, contents != nullptr, if_malformed);
  return description->buffer != nullptr ? create_over(context, flags, shape, description->buffer)
                                        : create_own(std::move(context), flags, shape, contents);
}

cl_mem create_image(cl_context context, cl_mem_flags flags, const cl_image_format* format,
                    const cl_image_desc* description, void* contents) {
  return create_described(context, flags, format, description, contents,
                          CL_INVALID_IMAGE_DESCRIPTOR);
}

cl_mem create_image_with_properties(cl_context context, const cl_mem_properties* properties,
                                    cl_mem_flags flags, const cl_image_format* format,
                                    const cl_image_desc* description, void* contents) {
  validate(context);
  require(properties == nullptr || *properties == 0, CL_INVALID_PROPERTY,
          "an image has no properties");
  cl_mem image = create_image(context, flags, format, description, contents);
  checked<Memory>(image)->has_property_list = properties != nullptr;
  return image;
}

cl_mem create_image_2d(cl_context context, cl_mem_flags flags, const cl_image_format* format,
                       size_t width, size_t height, size_t row_pitch, void* contents) {
  const cl_image_desc description{CL_MEM_OBJECT_IMAGE2D, width, height, 0, 0, row_pitch};
  return create_described(context, flags, format, &description, contents, CL_INVALID_IMAGE_SIZE);
}

cl_mem create_image_3d(cl_context context, cl_mem_flags flags, const cl_image_format* format,
                       size_t width, size_t height, size_t depth, size_t row_pitch,
                       size_t slice_pitch, void* contents) {
  const cl_image_desc description{
      CL_MEM_OBJECT_IMAGE3D, width, height, depth, 0, row_pitch, slice_pitch};
  return create_described(context, flags, format, &description, contents, CL_INVALID_IMAGE_SIZE);
}

void get_image_formats(cl_context handle, cl_mem_flags flags, cl_mem_object_type object_type,
                       cl_uint capacity, cl_image_format* formats, cl_uint* count) {
  const auto context = checked<Context>(handle);
  require_valid_flags(flags & ~CL_MEM_KERNEL_READ_AND_WRITE,
                      kernel_access | host_access | placement);
  const auto type = image_type_of(object_type);
  require(type.has_value(), CL_INVALID_VALUE, "{:#x} is no type of image", object_type);
  require(formats == nullptr || capacity != 0, CL_INVALID_VALUE, "the list has no room");
  cl_uint found = 0;
  for (const FormatSupport& row : image_formats(device_of(*context))) {
    if (!row.allows(*type, use_of(flags))) continue;
    if (formats != nullptr && found < capacity)
      formats[found] = {row.format.order, row.format.type};
    ++found;
  }
  if (count != nullptr) *count = found;
}

void get_image_info(cl_mem handle, cl_image_info query, size_t capacity, void* value,
                    size_t* size) {
  const auto memory = checked<Memory>(handle);
  require(memory->image.has_value(), CL_INVALID_MEM_OBJECT, "it is a buffer, not an image");
  const ImageShape& shape = memory->image->in_host;
  const Answer answer(capacity, value, size);
  switch (query) {
    case CL_IMAGE_FORMAT:
      return answer.value<cl_image_format>({shape.format.order, shape.format.type});
    case CL_IMAGE_ELEMENT_SIZE:
      return answer.value<size_t>(shape.format.pixel_size());
    case CL_IMAGE_ROW_PITCH:
      return answer.value<size_t>(shape.row_pitch);
    case CL_IMAGE_SLICE_PITCH:
      return answer.value<size_t>(reported_slice_pitch(shape));
    case CL_IMAGE_WIDTH:
      return answer.value<size_t>(shape.width);
    case CL_IMAGE_HEIGHT:
      return answer.value<size_t>(is_one_dimensional(shape.type) ? 0 : shape.height);
    case CL_IMAGE_DEPTH:
      return answer.value<size_t>(shape.type == ImageType::image3d ? shape.depth : 0);
    case CL_IMAGE_ARRAY_SIZE:
      return answer.value<size_t>(is_array(shape.type) ? shape.depth : 0);
    case CL_IMAGE_BUFFER:
      return answer.value<cl_mem>(memory->parent ? memory->parent->handle() : nullptr);
    case CL_IMAGE_NUM_MIP_LEVELS:
    case CL_IMAGE_NUM_SAMPLES:
      return answer.value<cl_uint>(0);
    default:
      refuse_query(query);
  }
}

Layout layout_at(const ImageShape& shape, const size_t* origin, std::uint64_t start) {
  Layout layout{start + origin[0] * shape.format.pixel_size(),
                shape.type == ImageType::image1d_array ? shape.slice_pitch : shape.row_pitch,
                shape.slice_pitch};
  layout.offset = layout.of_row(origin[1], origin[2]);
  return layout;
}

}  // namespace

void require_images(const Context& context) {
  require(device_of(context).get<cl_bool>(CL_DEVICE_IMAGE_SUPPORT) != CL_FALSE,
          CL_INVALID_OPERATION, "the device has no images");
}

MemoryBox checked_box(const Memory& image, const size_t* origin, const size_t* region) {
  Extent extent = checked_extent(region);
  require(origin != nullptr, CL_INVALID_VALUE, "an origin is null");
  const auto& [shape, in_host] = *image.image;
  const auto sides = sides_of(shape);
  for (std::size_t axis = 0; axis < sides.size(); ++axis) {
    require(origin[axis] <= sides[axis] && region[axis] <= sides[axis] - origin[axis],
            CL_INVALID_VALUE, "{} pixels from {} overrun the image's {} in dimension {}",
            region[axis], origin[axis], sides[axis], axis);
  }
  extent.width *= shape.format.pixel_size();
  return {extent, layout_at(shape, origin, image.origin), layout_at(in_host, origin, 0)};
}

std::uint64_t reported_slice_pitch(const ImageShape& shape) {
  return is_array(shape.type) || shape.type == ImageType::image3d ? shape.slice_pitch : 0;
}

void add_image_calls(cl_icd_dispatch& table) {
  SUREFOOT_OFFER(table, clCreateImage, create_image);
  SUREFOOT_OFFER(table, clCreateImageWithProperties, create_image_with_properties);
  SUREFOOT_OFFER(table, clCreateImage2D, create_image_2d);
  SUREFOOT_OFFER(table, clCreateImage3D, create_image_3d);
  SUREFOOT_OFFER(table, clGetSupportedImageFormats, get_image_formats);
  SUREFOOT_OFFER(table, clGetImageInfo, get_image_info);
}

}  // namespace surefoot::icd
